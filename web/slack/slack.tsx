import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api, queryClient } from "../app/api.ts";
import { Confirm } from "../ui/dialog.tsx";
import { Section } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { FormerUsers } from "./former-users.tsx";
import { LinkedUsers } from "./linked-users.tsx";
import { slackQuery } from "./queries.ts";
import { SettingsForm } from "./settings-form.tsx";
import { Status } from "./status.tsx";
import { UndeliveredPosts } from "./undelivered.tsx";

export function Slack(): ReactNode {
  const slack = useQuery(slackQuery);
  const workspace = slack.data?.workspace;

  async function remove(): Promise<void> {
    await api.call("removeSlack");
    await queryClient.invalidateQueries({ queryKey: ["slack"] });
  }

  const removal = workspace && (
    <Confirm standalone verb="Remove" subject="Slack" onConfirm={remove}>
      Rove stops answering in {workspace.name}, and forgets its tokens and allowlists. Conversations
      and linked accounts stay. The app stays installed until you delete it in Slack.
    </Confirm>
  );
  return (
    <>
      <Section
        title="Slack"
        description="People mention Rove in a channel, and it answers and asks for approval in the thread."
        action={removal}
      >
        <Loaded query={slack}>
          {(view) => (
            <>
              <Status view={view} isStale={slack.isError} />
              <SettingsForm view={view} />
            </>
          )}
        </Loaded>
      </Section>
      {slack.data && workspace && (
        <>
          <UndeliveredPosts workspace={workspace} />
          <LinkedUsers users={slack.data.users} />
          <FormerUsers {...slack.data} />
        </>
      )}
    </>
  );
}
