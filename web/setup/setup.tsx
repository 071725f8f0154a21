import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import type { z } from "zod";
import { accountRoutes } from "../../core/api/accounts.ts";
import { api, isRefusal } from "../app/api.ts";
import { SaveRecoveryKey } from "../recover/save-recovery-key.tsx";
import { NewPassword } from "../sign-in/new-password.tsx";
import { useLinkSecret } from "../sign-in/use-link-secret.ts";
import { Button } from "../ui/button.tsx";
import { Failure, Field, Form } from "../ui/form.tsx";
import { CardPage } from "../ui/page.tsx";

const { body: Body } = accountRoutes.setUp;

export function Setup(): ReactNode {
  const secret = useLinkSecret("secret");
  const [refused, setRefused] = useState<string>();
  const setUp = useMutation({
    meta: { open: true },
    mutationFn: (body: z.output<typeof Body>) => api.call("setUp", { body }),
    onError: (error) => {
      if (secret && isRefusal(error, 401)) setRefused(secret);
    },
  });

  if (setUp.isSuccess) {
    const { email, password } = setUp.variables;
    return <SaveRecoveryKey {...setUp.data} account={{ email, password }} next="/settings" />;
  }
  return (
    <CardPage
      title="Create the admin account"
      description="You are the first one here. This account connects a model and approves actions."
    >
      <Form schema={Body} onSubmit={(body) => setUp.mutate(body)}>
        {secret && secret !== refused ? (
          <input type="hidden" name="setupSecret" value={secret} />
        ) : (
          <Field
            key="typed"
            name="setupSecret"
            label="Setup secret"
            type="password"
            autoComplete="off"
            hint="Open the link that Rove printed when it started, or enter ROVE_SETUP_SECRET."
          />
        )}
        <Field name="name" label="Name" autoComplete="name" autoFocus={secret !== null} />
        <Field name="email" label="Email" type="email" autoComplete="username" />
        <NewPassword label="Password" />
        <Failure error={setUp.error} />
        {isRefusal(setUp.error, 409) ? (
          <a href="/sign-in" className="link self-center">
            Go to sign-in
          </a>
        ) : (
          <Button type="submit" look="primary" busy={setUp.isPending}>
            Create account
          </Button>
        )}
      </Form>
    </CardPage>
  );
}
