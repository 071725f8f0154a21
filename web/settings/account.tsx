import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { peopleRoutes } from "../../core/api/people.ts";
import { api } from "../app/api.ts";
import { signInPath } from "../app/paths.ts";
import { useMe } from "../app/queries.ts";
import { methodsQuery } from "../sign-in/methods.ts";
import { NewPassword } from "../sign-in/new-password.tsx";
import { notePasswordChanged } from "../sign-in/password-changed.ts";
import { SlackLink } from "../slack/link.tsx";
import { Button } from "../ui/button.tsx";
import { Field, Form, Refused } from "../ui/form.tsx";
import { Badge, Notice } from "../ui/notice.tsx";
import { Section } from "../ui/page.tsx";
import { OwnModel } from "./own-model.tsx";
import { ROLES } from "./roles.tsx";

export function AccountSettings(): ReactNode {
  const { name, email, role } = useMe();
  return (
    <>
      <Section title="Account" description="Only you can read your conversations.">
        <div className="wrap-anywhere max-w-xl rounded-xl border bg-card px-5 py-4">
          <p className="flex flex-wrap items-center gap-2 font-medium">
            {name}
            <Badge tone="accent">{ROLES[role].label}</Badge>
          </p>
          <p className="mt-0.5 text-[13px] text-muted">
            {email} · {ROLES[role].may}
          </p>
        </div>
      </Section>
      <OwnModel />
      <SlackLink />
      <ChangePassword email={email} />
    </>
  );
}

function ChangePassword({ email }: { email: string }): ReactNode {
  const sso = useQuery(methodsQuery).data?.sso;
  const change = useMutation({
    mutationFn: (body: { current: string; password: string }) =>
      api.call("changePassword", { body }),
    onSuccess: () => {
      notePasswordChanged();
      location.replace(signInPath(location.pathname));
    },
  });
  return (
    <Section
      title="Password"
      description={sso && `If you sign in only with ${sso}, you have no password here.`}
    >
      <div className="max-w-xl rounded-xl border bg-card p-5">
        <Form
          schema={peopleRoutes.changePassword.body}
          error={change.error}
          onSubmit={(body) => change.mutate(body)}
        >
          {/* Tells a password manager which entry to update. */}
          <input hidden readOnly autoComplete="username" value={email} />
          <Field
            name="current"
            label="Current password"
            type="password"
            autoComplete="current-password"
          />
          <NewPassword label="New password" />
          <Notice tone="neutral">
            This signs you out everywhere, here and in terminals too, and revokes all your API
            tokens.
          </Notice>
          <Refused />
          <Button
            type="submit"
            look="primary"
            className="self-start"
            busy={change.isPending || change.isSuccess}
          >
            Change password
          </Button>
        </Form>
      </div>
    </Section>
  );
}
