import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Output } from "../../core/api/client.ts";
import { type Invitation, peopleRoutes } from "../../core/api/people.ts";
import { api } from "../app/api.ts";
import { Button } from "../ui/button.tsx";
import { Confirm, Modal } from "../ui/dialog.tsx";
import { Field, Form, Refused } from "../ui/form.tsx";
import { None } from "../ui/none.tsx";
import { Badge } from "../ui/notice.tsx";
import { List, ListItem, Section } from "../ui/page.tsx";
import { ShownOnce } from "../ui/secret.tsx";
import { Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { invitationsQuery, refreshPeople } from "./people-queries.ts";
import { ROLES, RoleChoice } from "./roles.tsx";

export function Invitations(): ReactNode {
  const invitations = useQuery(invitationsQuery);
  return (
    <Section
      title="Open invitations"
      description="Invitations and password links that can still be used."
    >
      <Loaded query={invitations}>
        {(items) =>
          items.length === 0 ? (
            <None>There are none.</None>
          ) : (
            <List>
              {items.map((invitation) => (
                <InvitationRow key={invitation.id} invitation={invitation} />
              ))}
            </List>
          )
        }
      </Loaded>
    </Section>
  );
}

function InvitationRow({ invitation }: { invitation: Invitation }): ReactNode {
  const { id, email, role, reset, expiresAt } = invitation;

  async function revoke(): Promise<void> {
    await api.call("revokeInvitation", { params: { id } });
    await refreshPeople();
  }

  return (
    <ListItem
      title={
        <>
          {email}
          <Badge tone="neutral">{reset ? "Password link" : ROLES[role].label}</Badge>
        </>
      }
      detail={
        <>
          Expires <Time at={expiresAt} />
        </>
      }
    >
      <Confirm verb="Revoke" subject={`the link for ${email}`} onConfirm={revoke}>
        It stops working. You can make a new one.
      </Confirm>
    </ListItem>
  );
}

export function Invite({ onClose }: { onClose: () => void }): ReactNode {
  const invite = useMutation({
    mutationFn: (body: Pick<Invitation, "email" | "role">) => api.call("invite", { body }),
    onSuccess: () => void refreshPeople(),
  });
  return (
    <Modal title={invite.data ? "Send this link" : "Invite someone"} onClose={onClose}>
      {invite.data ? (
        <OneTimeLink link={invite.data} onDone={onClose} />
      ) : (
        <Form
          schema={peopleRoutes.invite.body}
          error={invite.error}
          onSubmit={(body) => invite.mutate(body)}
        >
          <Field
            name="email"
            label="Email"
            type="email"
            autoComplete="off"
            hint="Rove sends no email. You get a link to pass on."
          />
          <RoleChoice initial="member" />
          <Refused />
          <Button type="submit" look="primary" className="self-start" busy={invite.isPending}>
            Create link
          </Button>
        </Form>
      )}
    </Modal>
  );
}

export function OneTimeLink({
  link,
  onDone,
}: {
  link: Output<"invite">;
  onDone: () => void;
}): ReactNode {
  return (
    <ShownOnce label="Link" value={link.url} onDone={onDone}>
      Whoever opens it {link.reset ? "sets the password of" : "joins as"}{" "}
      <strong className="font-medium text-ink">{link.email}</strong>, so send it privately. It is
      shown only now, works once, and expires <Time at={link.expiresAt} />.
    </ShownOnce>
  );
}
