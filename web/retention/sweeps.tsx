import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect, useRef } from "react";
import { describeSweep, type Sweep } from "../../core/retention.ts";
import { None } from "../ui/none.tsx";
import { Badge } from "../ui/notice.tsx";
import { List, ListItem, Section } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { refreshRetention, sweepsQuery } from "./queries.ts";

export function Sweeps(): ReactNode {
  const sweeps = useQuery(sweepsQuery);
  const lastFinish = sweeps.data && (sweeps.data.find((each) => each.finishedAt)?.id ?? "none");
  const seen = useRef(lastFinish);
  // What is left for the next sweep changes when one ends.
  useEffect(() => {
    if (seen.current && seen.current !== lastFinish) void refreshRetention();
    seen.current = lastFinish;
  }, [lastFinish]);
  return (
    <Section title="Latest sweeps" description="Whatever a sweep passes over is left to the next.">
      <Loaded query={sweeps}>
        {(items) =>
          items.length === 0 ? (
            <None>No sweep has run yet.</None>
          ) : (
            <List>
              {items.map((sweep) => (
                <Row key={sweep.id} sweep={sweep} />
              ))}
            </List>
          )
        }
      </Loaded>
    </Section>
  );
}

function Row({ sweep }: { sweep: Sweep }): ReactNode {
  const { startedAt, startedBy, finishedAt, failed } = sweep;
  const title = (
    <>
      <Time at={startedAt} />
      {startedBy && <span className="font-normal text-muted">Run by {startedBy}</span>}
      {!finishedAt && <Badge tone="accent">Running</Badge>}
      {failed > 0 && <Badge tone="bad">Incomplete</Badge>}
    </>
  );
  return (
    <ListItem title={title} detail={describeSweep(sweep)}>
      {null}
    </ListItem>
  );
}
