import { useMutation, useQuery } from "@tanstack/react-query";
import { useNavigate, useParams } from "@tanstack/react-router";
import { Pause, Pencil, Play, SearchX } from "lucide-react";
import { type ReactNode, useState } from "react";
import {
  describeLoss,
  describeTime,
  nounOf,
  type Schedule,
  STATUS_LABELS,
} from "../../core/schedules.ts";
import { printable } from "../../core/text.ts";
import { api, isRefusal, queryClient } from "../app/api.ts";
import { useMe } from "../app/queries.ts";
import { Button } from "../ui/button.tsx";
import { Confirm } from "../ui/dialog.tsx";
import { Failure } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { Page, Section } from "../ui/page.tsx";
import { Secret } from "../ui/secret.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Editor } from "./editor.tsx";
import { History } from "./history.tsx";
import { LIVE, refresh, SCHEDULES } from "./queries.ts";
import { NewSecret } from "./secret.tsx";

type Props = { schedule: Schedule; isOwn: boolean };

function Actions({ schedule, isOwn }: Props): ReactNode {
  const navigate = useNavigate();
  const [isEditing, setEditing] = useState(false);
  const params = { id: schedule.id };
  const act = useMutation({
    mutationFn: (route: "runSchedule" | "pauseSchedule" | "resumeSchedule") =>
      api.call(route, { params }),
    onSettled: refresh,
  });
  const isActive = schedule.status === "active";
  const toggle = isActive ? "pauseSchedule" : "resumeSchedule";
  const isBusy = (route: string): boolean => act.isPending && act.variables === route;

  async function remove(): Promise<void> {
    await api.call("deleteSchedule", { params });
    queryClient.removeQueries({ queryKey: [...SCHEDULES, "list"] });
    await navigate({ to: "/schedules" });
  }

  return (
    <div className="space-y-3">
      {!isActive && (
        <Notice tone="warn">
          {STATUS_LABELS[schedule.status]}. {schedule.because}
        </Notice>
      )}
      <div className="flex flex-wrap gap-2">
        {isOwn && schedule.status !== "ended" && (
          <Button
            look="primary"
            busy={isBusy("runSchedule")}
            onClick={() => act.mutate("runSchedule")}
          >
            Run now
          </Button>
        )}
        {(isOwn || isActive) && (
          <Button busy={isBusy(toggle)} onClick={() => act.mutate(toggle)}>
            {isActive ? <Pause /> : <Play />}
            {isActive ? "Pause" : "Resume"}
          </Button>
        )}
        {isOwn && (
          <Button onClick={() => setEditing(true)}>
            <Pencil />
            Edit
          </Button>
        )}
        <Confirm standalone verb="Delete" subject={nounOf(schedule)} onConfirm={remove}>
          {describeLoss(schedule)}
        </Confirm>
      </div>
      <Failure error={act.error} />
      {isEditing && (
        <Editor noun={nounOf(schedule)} saved={schedule} onClose={() => setEditing(false)} />
      )}
    </div>
  );
}

function Alerts({
  id,
  url,
  canReplace,
}: {
  id: string;
  url: string;
  canReplace: boolean;
}): ReactNode {
  const [secret, setSecret] = useState<string>();
  const replace = async (): Promise<void> =>
    setSecret((await api.call("replaceTriggerSecret", { params: { id } })).secret);
  return (
    <Section
      title="Alerts"
      description="POST them here, with the secret as a bearer token. They run one at a time, and a repeat is only counted."
      action={
        canReplace && (
          <Confirm standalone verb="Replace" subject="secret" onConfirm={replace}>
            The present secret stops working at once.
          </Confirm>
        )
      }
    >
      <Secret label="Address" value={url} />
      {secret && <NewSecret secret={secret} onClose={() => setSecret(undefined)} />}
    </Section>
  );
}

function Details({ schedule, isOwn }: Props): ReactNode {
  const { id, prompt, slackChannel, nextRuns, timeZone, alertUrl, status, owner } = schedule;
  return (
    <div className="space-y-8">
      <Actions schedule={schedule} isOwn={isOwn} />
      <Section
        title="Prompt"
        description={slackChannel && `Each answer is posted in #${slackChannel.name} in Slack.`}
      >
        {prompt === null ? (
          <p className="text-muted">Only {owner.name} can read it, and the runs’ conversations.</p>
        ) : (
          <p className="wrap-anywhere whitespace-pre-wrap rounded-xl border bg-card px-4 py-3">
            {printable(prompt)}
          </p>
        )}
      </Section>
      {alertUrl && <Alerts id={id} url={alertUrl} canReplace={isOwn && status !== "ended"} />}
      {nextRuns.length > 0 && (
        <Section title="Next runs" description={`On the clock in ${timeZone}.`}>
          <ol className="space-y-1 tabular-nums">
            {nextRuns.map((time) => (
              <li key={time}>
                <time dateTime={time}>{describeTime(time, timeZone)}</time>
              </li>
            ))}
          </ol>
        </Section>
      )}
      <Section
        title="History"
        description="A run is listed for as long as its conversation is kept."
      >
        <History schedule={schedule} />
      </Section>
    </div>
  );
}

export function SchedulePage(): ReactNode {
  const { id } = useParams({ from: "/signed-in/shell/schedules/$id" });
  const me = useMe();
  const query = useQuery({
    queryKey: [...SCHEDULES, id],
    queryFn: () => api.call("getSchedule", { params: { id } }),
    ...LIVE,
  });
  if ([400, 404].some((status) => isRefusal(query.error, status))) {
    return (
      <Page title="Schedule">
        <Empty icon={SearchX} title="No such schedule">
          <p>It was deleted, or it is not yours to see.</p>
        </Empty>
      </Page>
    );
  }
  const { data } = query;
  const isOwn = data?.owner.id === me.id;
  return (
    <Page
      title={data?.name ?? "Schedule"}
      description={data && (isOwn ? data.when : `${data.when} · ${data.owner.name}`)}
    >
      <Loaded query={query}>{(schedule) => <Details schedule={schedule} isOwn={isOwn} />}</Loaded>
    </Page>
  );
}
