import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { describeErasure } from "../../core/retention.ts";
import { api } from "../app/api.ts";
import { Confirm } from "../ui/dialog.tsx";
import { List, ListItem, Section } from "../ui/page.tsx";
import type { SlackView } from "./queries.ts";

/** People whom Rove has met in Slack, and who are no longer allowed. */
export function FormerUsers({
  users,
  allowedUsers,
}: Pick<SlackView, "users" | "allowedUsers">): ReactNode {
  const former = users.filter(({ userId }) => !allowedUsers.includes(userId));
  return (
    former.length > 0 && (
      <Section
        title="Former users"
        description="Their direct messages expire as usual, or you can erase them now."
      >
        <List>
          {former.map((user) => (
            <FormerUser key={user.id} {...user} />
          ))}
        </List>
      </Section>
    )
  );
}

function FormerUser({ id, name, userId }: SlackView["users"][number]): ReactNode {
  const erase = useMutation({
    mutationFn: () => api.call("eraseConversationsOf", { params: { id } }),
  });
  return (
    <ListItem title={name} detail={erase.data ? describeErasure(erase.data) : userId}>
      <Confirm
        verb="Erase"
        subject={`the direct messages of ${name}`}
        onConfirm={() => erase.mutateAsync()}
      >
        Rove's copies are deleted for good, except under a legal hold. Slack keeps its own.
      </Confirm>
    </ListItem>
  );
}
