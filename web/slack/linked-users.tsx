import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { api, queryClient } from "../app/api.ts";
import { Confirm } from "../ui/dialog.tsx";
import { None } from "../ui/none.tsx";
import { List, ListItem, Section } from "../ui/page.tsx";
import { type SlackView, slackQuery } from "./queries.ts";

export function LinkedUsers({ users }: Pick<SlackView, "users">): ReactNode {
  const linked = users.filter((user) => user.account);

  async function unlink(userId: string): Promise<void> {
    await api.call("unlinkSlackUser", { params: { userId } });
    await queryClient.invalidateQueries(slackQuery);
  }

  return (
    <Section
      title="Linked accounts"
      description={
        <>
          Everyone links their own, under{" "}
          <Link to="/settings/account" className="link">
            their account
          </Link>
          .
        </>
      }
    >
      {linked.length === 0 ? (
        <None>Nobody has linked an account yet.</None>
      ) : (
        <List>
          {linked.map(({ userId, name, account }) => (
            <ListItem key={userId} title={account?.name} detail={name}>
              <Confirm verb="Unlink" subject={name} onConfirm={() => unlink(userId)}>
                In Slack they no longer act as {account?.name}, or with that account's role. They
                can link again.
              </Confirm>
            </ListItem>
          ))}
        </List>
      )}
    </Section>
  );
}
