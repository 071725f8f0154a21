import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { describeForecast, describeSweepNow, type Expiring } from "../../core/retention.ts";
import { printable } from "../../core/text.ts";
import { api } from "../app/api.ts";
import { Button } from "../ui/button.tsx";
import { Confirm } from "../ui/dialog.tsx";
import { More } from "../ui/more.tsx";
import { Badge, Notice } from "../ui/notice.tsx";
import { List, ListItem, Section } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { PlaceHold } from "./place-hold.tsx";
import { expiringQuery, forecastQuery, refreshRetention } from "./queries.ts";

async function startSweep(): Promise<void> {
  await api.call("startSweep");
  await refreshRetention();
}

export function NextSweep(): ReactNode {
  const forecast = useQuery(forecastQuery);
  const expiring = useInfiniteQuery(expiringQuery);
  const run = forecast.data && (
    <Confirm standalone verb="Sweep" subject="now" onConfirm={startSweep}>
      {describeSweepNow(forecast.data)}
    </Confirm>
  );
  return (
    <Section
      title="Next sweep"
      description="Rove sweeps daily at 04:00 UTC. Titles and text stay private, even from admins."
      action={run}
    >
      <Loaded query={forecast}>
        {(next) => (
          <Notice tone={next.due + next.ifUnconfirmed > 0 ? "accent" : "neutral"}>
            {describeForecast(next)} It runs at <Time at={next.at} />.
          </Notice>
        )}
      </Loaded>
      <Loaded query={expiring}>
        {(items) =>
          items.length > 0 && (
            <List>
              {items.map((each) => (
                <Row key={each.id} conversation={each} />
              ))}
            </List>
          )
        }
      </Loaded>
      <More query={expiring}>Show more</More>
    </Section>
  );
}

function Row({ conversation }: { conversation: Expiring }): ReactNode {
  const { id, lastActivityAt, expiresAt, state } = conversation;
  const place = printable(conversation.place);
  const [holding, setHolding] = useState(false);
  const title = (
    <>
      {place}
      {state === "held" && <Badge tone="accent">Legal hold</Badge>}
      {state === "busy" && <Badge tone="warn">Work in progress</Badge>}
    </>
  );
  const detail = (
    <>
      Last activity <Time at={lastActivityAt} /> · Expiry <Time at={expiresAt} />
    </>
  );
  return (
    <ListItem title={title} detail={detail}>
      {state !== "held" && (
        <Button
          look="quiet"
          size="small"
          aria-label={`Hold this conversation of ${place}`}
          onClick={() => setHolding(true)}
        >
          Hold
        </Button>
      )}
      {holding && (
        <PlaceHold conversation={{ id, name: place }} onClose={() => setHolding(false)} />
      )}
    </ListItem>
  );
}
