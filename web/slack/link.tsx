import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Output } from "../../core/api/client.ts";
import { api, queryClient } from "../app/api.ts";
import { Button } from "../ui/button.tsx";
import { Confirm } from "../ui/dialog.tsx";
import { Failure } from "../ui/form.tsx";
import { Badge } from "../ui/notice.tsx";
import { Section } from "../ui/page.tsx";
import { Secret } from "../ui/secret.tsx";
import { Loaded } from "../ui/states.tsx";
import { TimeLeft } from "../ui/time.tsx";
import { linkQuery } from "./queries.ts";

type Link = Output<"getSlackLink">;

/** The Account page's part. A company without Slack sees none of it. */
export function SlackLink(): ReactNode {
  const start = useMutation({ mutationFn: () => api.call("startSlackLink") });
  const link = useQuery({ ...linkQuery, refetchInterval: start.data ? 1500 : false });
  const confirm = useMutation({
    mutationFn: (userId: string) => api.call("confirmSlackLink", { body: { userId } }),
    onSettled: refresh,
  });
  const cancel = useMutation({ mutationFn: remove });

  async function refresh(): Promise<void> {
    await queryClient.invalidateQueries(linkQuery);
    start.reset();
  }

  async function remove(): Promise<void> {
    await api.call("removeSlackLink");
    await refresh();
  }

  function begin(): void {
    confirm.reset();
    cancel.reset();
    start.mutate();
  }

  function stepOf({ workspace, linked, sentBy }: Link): ReactNode {
    if (linked) return <Linked name={linked.name} onUnlink={remove} />;
    const giveUp = (
      <Button busy={cancel.isPending} onClick={() => cancel.mutate()}>
        {sentBy ? "That is not me" : "Cancel"}
      </Button>
    );
    if (sentBy) {
      return (
        <>
          <p role="status">
            <strong className="font-semibold">{sentBy.name}</strong> sent your code, with the member
            ID <code>{sentBy.userId}</code>. Confirm only if you sent it yourself: this Slack user
            will act as you.
          </p>
          <div className="flex flex-wrap gap-2">
            <Button
              look="primary"
              busy={confirm.isPending}
              onClick={() => confirm.mutate(sentBy.userId)}
            >
              That is me
            </Button>
            {giveUp}
          </div>
        </>
      );
    }
    if (!start.data) {
      return (
        <div className="flex flex-wrap items-center justify-between gap-x-4 gap-y-2">
          <p className="text-muted">Not linked to anyone in {workspace?.name}.</p>
          <Button busy={start.isPending} onClick={begin}>
            Link Slack
          </Button>
        </div>
      );
    }
    return (
      <>
        <p>
          Send this to @{workspace?.botName} in {workspace?.name} as a direct message, then come
          back here to confirm.
        </p>
        <Secret label="Message to send" value={`link ${start.data.code}`} />
        <p className="text-[13px] text-muted">
          <TimeLeft until={start.data.expiresAt} />. If Rove does not answer, ask an admin to add
          you to the allowed users.
        </p>
        <div className="flex flex-wrap gap-2">
          <Button onClick={begin}>Get a new code</Button>
          {giveUp}
        </div>
      </>
    );
  }

  if (link.isPending || (link.data && !link.data.workspace && !link.data.linked)) return null;
  return (
    <Section
      title="Slack"
      description="Link your Slack user to ask and approve there with your role."
    >
      <Loaded query={link}>
        {(data) => (
          <div className="wrap-anywhere max-w-xl space-y-4 rounded-xl border bg-card px-5 py-4">
            {stepOf(data)}
            <Failure error={start.error ?? confirm.error ?? cancel.error} />
          </div>
        )}
      </Loaded>
    </Section>
  );
}

function Linked({ name, onUnlink }: { name: string; onUnlink: () => Promise<void> }): ReactNode {
  return (
    <div className="flex items-center justify-between gap-4">
      <p className="flex flex-wrap items-center gap-2 font-medium">
        {name}
        <Badge tone="good">Linked</Badge>
      </p>
      <Confirm verb="Unlink" subject="Slack" onConfirm={onUnlink}>
        In Slack you no longer act as this account, or with its role. You can link again.
      </Confirm>
    </div>
  );
}
