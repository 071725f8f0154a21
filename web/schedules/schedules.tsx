import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate } from "@tanstack/react-router";
import { CalendarClock, Plus, Webhook } from "lucide-react";
import { type ReactNode, useState } from "react";
import { describeTime, type Schedule, STATUS_LABELS } from "../../core/schedules.ts";
import { plural } from "../../core/text.ts";
import { api } from "../app/api.ts";
import { useMe } from "../app/queries.ts";
import { Button } from "../ui/button.tsx";
import { Badge } from "../ui/notice.tsx";
import { List, Page } from "../ui/page.tsx";
import { Segments } from "../ui/segments.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Editor } from "./editor.tsx";
import { LIVE, SCHEDULES } from "./queries.ts";
import { RunBadge } from "./status.tsx";

function Row({ schedule, withOwner }: { schedule: Schedule; withOwner: boolean }): ReactNode {
  const { id, name, when, status, lastRun, nextRuns, timeZone, slackChannel, waitingAlerts } =
    schedule;
  const facts = [
    withOwner && schedule.owner.name,
    nextRuns[0] && `Next: ${describeTime(nextRuns[0], timeZone)}`,
    waitingAlerts > 0 && `${plural(waitingAlerts, "alert")} waiting`,
    slackChannel && `Posts in #${slackChannel.name}`,
  ];
  return (
    <li className="wrap-anywhere relative space-y-1 px-4 py-3">
      <div className="flex items-start gap-2">
        <Link
          to="/schedules/$id"
          params={{ id }}
          className="mr-auto font-medium after:absolute after:inset-0 hover:underline"
        >
          {name}
        </Link>
        {status !== "active" && <Badge tone="neutral">{STATUS_LABELS[status]}</Badge>}
        {lastRun && <RunBadge run={lastRun} />}
      </div>
      <p className="text-[13px]">{when}</p>
      <p className="text-[13px] text-muted empty:hidden">{facts.filter(Boolean).join(" · ")}</p>
    </li>
  );
}

export function Schedules(): ReactNode {
  const navigate = useNavigate();
  const isAdmin = useMe().role === "admin";
  const [all, setAll] = useState<"true" | "false">("false");
  const [creating, setCreating] = useState<"schedule" | "trigger">();
  const query = useQuery({
    queryKey: [...SCHEDULES, "list", all],
    queryFn: () => api.call("listSchedules", { query: { all } }),
    ...LIVE,
  });

  function close(id?: string): void {
    setCreating(undefined);
    if (id) void navigate({ to: "/schedules/$id", params: { id } });
  }

  return (
    <Page
      title="Schedules"
      description="Prompts that run by themselves: at set times, or when an alert arrives."
    >
      <div className="mb-4 flex flex-wrap gap-2">
        <Button look="primary" onClick={() => setCreating("schedule")}>
          <Plus />
          New schedule
        </Button>
        <Button className="mr-auto" onClick={() => setCreating("trigger")}>
          <Webhook />
          New trigger
        </Button>
        {isAdmin && (
          <Segments
            name="whose"
            label="Whose"
            options={{ false: "Mine", true: "Everyone’s" }}
            value={all}
            onChange={setAll}
          />
        )}
      </div>
      <Loaded query={query}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty icon={CalendarClock} title="No schedules yet">
              <p>
                Make one here, or ask in any conversation: “check the certificates every weekday at
                08:00”.
              </p>
            </Empty>
          ) : (
            <List>
              {items.map((each) => (
                <Row key={each.id} schedule={each} withOwner={all === "true"} />
              ))}
            </List>
          )
        }
      </Loaded>
      {creating && <Editor noun={creating} onClose={close} />}
    </Page>
  );
}
