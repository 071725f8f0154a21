import type { ReactNode } from "react";
import { plural } from "../../core/text.ts";
import { Badge, Notice, type Tone } from "../ui/notice.tsx";
import { Time } from "../ui/time.tsx";
import { type SlackView, useUndelivered } from "./queries.ts";

type Props = { view: SlackView; isStale: boolean };

function stateOf({ view: { enabled, status }, isStale }: Props): [Tone, string] {
  if (isStale) return ["warn", "Out of date"];
  if (!enabled) return ["neutral", "Off"];
  if (status.socket)
    return status.socket.connected ? ["good", "Connected"] : ["warn", "Connecting"];
  return status.lastEventAt ? ["good", "On"] : ["accent", "Waiting for a first event"];
}

export function Status({ view, isStale }: Props): ReactNode {
  const { workspace, status } = view;
  if (!workspace) return null;
  const [tone, state] = stateOf({ view, isStale });
  const facts = {
    "Last event": status.lastEventAt ? <Time at={status.lastEventAt} /> : "None yet",
    "Last delivery": status.lastDeliveryAt ? <Time at={status.lastDeliveryAt} /> : "None yet",
    "Waiting to be sent": status.waiting ? plural(status.waiting, "post") : "Nothing",
    Connection: status.socket ? "Socket Mode" : "HTTP",
  };
  return (
    <section
      aria-label="Status"
      className="wrap-anywhere flex flex-col gap-4 rounded-xl border bg-card p-5"
    >
      <p className="flex flex-wrap items-center gap-2 font-medium">
        @{workspace.botName} in {workspace.name}
        <span role="status" className="flex">
          <Badge tone={tone}>{state}</Badge>
        </span>
      </p>
      <dl className="grid grid-cols-2 gap-4 lg:grid-cols-4">
        {Object.entries(facts).map(([label, value]) => (
          <div key={label}>
            <dt className="text-[13px] text-muted">{label}</dt>
            <dd className="mt-0.5">{value}</dd>
          </div>
        ))}
      </dl>
      {isStale && <Notice tone="warn">Rove is not answering, so this may have changed.</Notice>}
      {workspace.missingScopes.length > 0 && (
        <Notice tone="warn">
          The app lacks {workspace.missingScopes.join(", ")}. Add what is missing under OAuth &amp;
          Permissions in Slack, reinstall the app, and save here again.
        </Notice>
      )}
      {view.enabled && <Problems view={view} />}
    </section>
  );
}

function Problems({ view }: { view: SlackView }): ReactNode {
  const { socket, heldUpBy, problem } = view.status;
  const undelivered = useUndelivered("slack").data?.pages[0]?.total ?? 0;
  const hasNowhere = view.allowedChannels.length === 0 && !view.allowDM;
  const lost = socket?.lostAt && (
    <>
      The socket was last lost at <Time at={socket.lostAt} />. {socket.problem}
    </>
  );
  return (
    <>
      {(view.allowedUsers.length === 0 || hasNowhere) && (
        <Notice tone="warn">
          Rove answers nobody yet. Allow {view.allowedUsers.length ? "a channel" : "some users"}{" "}
          below.
        </Notice>
      )}
      {undelivered > 0 && (
        <Notice tone="warn">
          {plural(undelivered, "post")} failed or may not have arrived. See Undelivered posts,
          below.
        </Notice>
      )}
      {heldUpBy && <Notice tone="warn">Posts are held up. {heldUpBy}</Notice>}
      {lost && !socket.connected && <Notice tone="warn">{lost}</Notice>}
      <div className="space-y-1 text-[13px] text-muted empty:hidden">
        {lost && socket.connected && <p>{lost}</p>}
        {problem && (
          <p>
            A message last went unanswered at <Time at={problem.at} />. {problem.message}
          </p>
        )}
      </div>
    </>
  );
}
