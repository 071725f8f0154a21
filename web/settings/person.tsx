import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { type Account, peopleRoutes } from "../../core/api/people.ts";
import type { Role } from "../../core/people.ts";
import { describeErasure } from "../../core/retention.ts";
import { api } from "../app/api.ts";
import { useMe } from "../app/queries.ts";
import { Button } from "../ui/button.tsx";
import { Confirm, Modal } from "../ui/dialog.tsx";
import { Failure, Form, Refused } from "../ui/form.tsx";
import { Badge, Notice } from "../ui/notice.tsx";
import { ListItem } from "../ui/page.tsx";
import { OneTimeLink } from "./invitations.tsx";
import { refreshPeople } from "./people-queries.ts";
import { ROLES, RoleChoice } from "./roles.tsx";

const METHODS = { password: "Password", sso: "Single sign-on" };

export function PersonRow({ account }: { account: Account }): ReactNode {
  const { id, name, email, role, active, signsInWith } = account;
  const isMe = useMe().id === id;
  const params = { id };
  const [changingRole, setChangingRole] = useState(false);
  const reactivate = useMutation({
    mutationFn: () => api.call("reactivate", { params }),
    onSuccess: refreshPeople,
  });
  const link = useMutation({
    mutationFn: () => api.call("createPasswordLink", { params }),
    onSuccess: () => void refreshPeople(),
  });

  const erase = useMutation({ mutationFn: () => api.call("eraseConversationsOf", { params }) });

  async function deactivate(): Promise<void> {
    await api.call("deactivate", { params });
    await refreshPeople();
  }

  const title = (
    <>
      <span className={active ? "" : "text-muted"}>
        {name}
        {isMe && <span className="font-normal text-muted"> (you)</span>}
      </span>
      <Badge tone={active && role !== "member" ? "accent" : "neutral"}>{ROLES[role].label}</Badge>
      {!active && <Badge tone="warn">Deactivated</Badge>}
    </>
  );
  const detail = (
    <div className="space-y-2">
      <p>{[email, ...signsInWith.map((method) => METHODS[method])].join(" · ")}</p>
      <Failure error={reactivate.error ?? link.error} />
      {erase.data && !active && (
        <Notice tone={erase.data.held + erase.data.busy > 0 ? "warn" : "good"}>
          {describeErasure(erase.data)}
        </Notice>
      )}
    </div>
  );
  const quiet = { look: "quiet", size: "small" } as const;
  return (
    <ListItem title={title} detail={detail}>
      {active && !isMe && signsInWith.includes("password") && (
        <Button
          {...quiet}
          aria-label={`Password link for ${name}`}
          busy={link.isPending}
          onClick={() => link.mutate()}
        >
          Password link
        </Button>
      )}
      <Button
        {...quiet}
        aria-label={`Change role of ${name}`}
        onClick={() => setChangingRole(true)}
      >
        Change role
      </Button>
      {active ? (
        <Confirm verb="Deactivate" subject={name} onConfirm={deactivate}>
          {isMe ? "Your" : "Their"} sign-ins, API tokens, open tabs, running turns and pending votes
          end at once.
          {role === "admin" &&
            ` So do the links and any recovery key that ${isMe ? "you" : "they"} made.`}{" "}
          Conversations are kept until they expire, and an admin can reactivate the account.
        </Confirm>
      ) : (
        <Button
          {...quiet}
          aria-label={`Reactivate ${name}`}
          busy={reactivate.isPending}
          onClick={() => reactivate.mutate()}
        >
          Reactivate
        </Button>
      )}
      {!active && (
        <Confirm
          verb="Erase conversations"
          subject={`of ${name}`}
          onConfirm={() => erase.mutateAsync()}
        >
          All their own conversations, projects and Slack DMs are deleted for good, except under a
          legal hold. Threads in channels expire as usual, and the audit log and usage stay.
        </Confirm>
      )}
      {changingRole && (
        <ChangeRole account={account} isMe={isMe} onClose={() => setChangingRole(false)} />
      )}
      {link.data && (
        <Modal title={`Password link for ${name}`} onClose={link.reset}>
          <OneTimeLink link={link.data} onDone={link.reset} />
        </Modal>
      )}
    </ListItem>
  );
}

type Props = { account: Account; isMe: boolean; onClose: () => void };

function ChangeRole({ account, isMe, onClose }: Props): ReactNode {
  const { id, name, role, signsInWith } = account;
  const change = useMutation({
    mutationFn: (body: { role: Role }) => api.call("setRole", { params: { id }, body }),
    onSuccess: async (changed) => {
      // Loading afresh leaves nothing on the page that only an admin may see.
      if (isMe && changed.role !== role) return location.replace("/settings");
      await refreshPeople();
      onClose();
    },
  });
  return (
    <Modal title={isMe ? "Change your role" : `Change the role of ${name}`} onClose={onClose}>
      <Form
        schema={peopleRoutes.setRole.body}
        error={change.error}
        onSubmit={(body) => change.mutate(body)}
      >
        <RoleChoice initial={role} />
        {role === "admin" && (
          <p className="text-muted">
            When an admin gets another role, the links and any recovery key that they made stop
            working.
          </p>
        )}
        {signsInWith.includes("sso") && (
          <Notice tone="warn">
            The next single sign-on sets the role from the provider's groups again, so change it
            there too.
          </Notice>
        )}
        <Refused />
        <Button type="submit" look="primary" className="self-start" busy={change.isPending}>
          Change role
        </Button>
      </Form>
    </Modal>
  );
}
