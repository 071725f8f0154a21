import { useInfiniteQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { describeCause, describeTime, type Run, type Schedule } from "../../core/schedules.ts";
import { printable } from "../../core/text.ts";
import { api } from "../app/api.ts";
import { More } from "../ui/more.tsx";
import { List } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { LIVE, SCHEDULES } from "./queries.ts";
import { RunBadge } from "./status.tsx";

function Row({ run, timeZone }: { run: Run; timeZone: string | null }): ReactNode {
  const { at, conversationId: id, outcome, note } = run;
  const time = <time dateTime={at}>{describeTime(at, timeZone)}</time>;
  return (
    <li className="wrap-anywhere relative space-y-1 px-4 py-3">
      <div className="flex items-start justify-between gap-3">
        <p className="flex flex-wrap items-baseline gap-x-2 font-medium">
          {id ? (
            <Link
              to="/c/$id"
              params={{ id }}
              className="after:absolute after:inset-0 hover:underline"
            >
              {time}
            </Link>
          ) : (
            time
          )}
          <span className="font-normal text-[13px] text-muted">{describeCause(run)}</span>
        </p>
        <RunBadge run={run} />
      </div>
      {outcome && <p className="line-clamp-2 text-[13px]">{printable(outcome)}</p>}
      {note && <p className="text-[13px] text-warn">{note}</p>}
    </li>
  );
}

export function History({ schedule: { id, timeZone } }: { schedule: Schedule }): ReactNode {
  const query = useInfiniteQuery({
    queryKey: [...SCHEDULES, id, "runs"],
    queryFn: ({ pageParam: cursor }) =>
      api.call("listRuns", { params: { id }, query: { cursor, limit: 20 } }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ nextCursor }) => nextCursor,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    ...LIVE,
  });
  return (
    <Loaded query={query}>
      {(runs) =>
        runs.length === 0 ? (
          <p className="text-muted">No runs yet.</p>
        ) : (
          <>
            <List>
              {runs.map((run) => (
                <Row key={run.id} run={run} timeZone={timeZone} />
              ))}
            </List>
            <More query={query}>Show older runs</More>
          </>
        )
      }
    </Loaded>
  );
}
