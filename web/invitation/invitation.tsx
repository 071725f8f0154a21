import { useMutation, useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import type { z } from "zod";
import { type Invitation, peopleRoutes } from "../../core/api/people.ts";
import { api, isRefusal } from "../app/api.ts";
import { NewPassword } from "../sign-in/new-password.tsx";
import { useLinkSecret } from "../sign-in/use-link-secret.ts";
import { useSignIn } from "../sign-in/use-sign-in.ts";
import { Button, buttonStyle } from "../ui/button.tsx";
import { Field, Form, Refused } from "../ui/form.tsx";
import { CardPage } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";

const Body = peopleRoutes.acceptInvitation.body.omit({ token: true });

export function InvitationPage(): ReactNode {
  const token = useLinkSecret("token");
  if (token) return <Lookup key={token} token={token} />;
  return (
    <DeadEnd title="Open your link again">
      This page needs the whole link that you were sent, and forgets it when reloaded.
    </DeadEnd>
  );
}

function Lookup({ token }: { token: string }): ReactNode {
  const invitation = useQuery({
    queryKey: ["invitation", token],
    queryFn: () => api.call("readInvitation", { body: { token } }),
    refetchOnWindowFocus: false,
    refetchOnReconnect: false,
  });
  if (isRefusal(invitation.error, 404)) return <Spent />;
  if (invitation.data) return <Accept token={token} invitation={invitation.data} />;
  return (
    <CardPage title="Checking your link">
      <Loaded query={invitation}>{() => null}</Loaded>
    </CardPage>
  );
}

function Accept({ token, invitation }: { token: string; invitation: Invitation }): ReactNode {
  const { email, role, reset } = invitation;
  const signIn = useSignIn("/");
  const accept = useMutation({
    mutationFn: (fields: z.output<typeof Body>) =>
      api.call("acceptInvitation", { body: { ...fields, token } }),
    onSuccess: (_person, { password }) => signIn.mutate({ email, password }),
  });

  if (isRefusal(accept.error, 404)) return <Spent />;
  if (isRefusal(accept.error, 409))
    return <DeadEnd title="You already have an account">Sign in as {email}.</DeadEnd>;
  if (signIn.isError)
    return (
      <DeadEnd title="Your password is set">
        Rove could not sign you in just now. Sign in as {email}.
      </DeadEnd>
    );
  return (
    <CardPage
      title={reset ? "Set a new password" : "Join Rove"}
      description={
        reset
          ? "This signs you out everywhere else, and revokes your API tokens."
          : `You are invited as ${role === "member" ? "a" : "an"} ${role}.`
      }
    >
      <Form schema={Body} error={accept.error} onSubmit={(fields) => accept.mutate(fields)}>
        <Field name="email" label="Email" autoComplete="username" readOnly value={email} />
        {!reset && <Field name="name" label="Name" autoComplete="name" autoFocus />}
        <NewPassword label={reset ? "New password" : "Password"} autoFocus={reset} />
        <Refused />
        <Button type="submit" look="primary" busy={accept.isPending || accept.isSuccess}>
          {reset ? "Set password" : "Create account"}
        </Button>
      </Form>
    </CardPage>
  );
}

function Spent(): ReactNode {
  return (
    <DeadEnd title="This link no longer works">
      It has been used or revoked, or it has expired. If you used it, sign in. Otherwise ask an
      admin for a new one.
    </DeadEnd>
  );
}

function DeadEnd({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <CardPage title={title} description={children}>
      <Link to="/sign-in" className={`${buttonStyle()} w-full`}>
        Go to sign-in
      </Link>
    </CardPage>
  );
}
