import { useMutation } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import type { z } from "zod";
import { accountRoutes } from "../../core/api/accounts.ts";
import { api } from "../app/api.ts";
import { NewPassword } from "../sign-in/new-password.tsx";
import { Button } from "../ui/button.tsx";
import { Failure, Field, Form } from "../ui/form.tsx";
import { CardPage } from "../ui/page.tsx";
import { SaveRecoveryKey } from "./save-recovery-key.tsx";

const { body: Body } = accountRoutes.recover;

export function Recover(): ReactNode {
  const recover = useMutation({
    meta: { open: true },
    mutationFn: (body: z.output<typeof Body>) => api.call("recover", { body }),
  });

  if (recover.isSuccess) {
    const { recoveryKey, email } = recover.data;
    const account = { email, password: recover.variables.password };
    return <SaveRecoveryKey recoveryKey={recoveryKey} account={account} next="/" />;
  }
  return (
    <CardPage
      title="Recover an admin account"
      description="The recovery key sets a new password for the admin who made it, signs everyone out and revokes that admin's tokens."
    >
      <Form schema={Body} onSubmit={(body) => recover.mutate(body)}>
        <Field
          name="recoveryKey"
          label="Recovery key"
          autoComplete="off"
          autoFocus
          className="font-mono"
        />
        <NewPassword label="New password" />
        <Failure error={recover.error} />
        <Button type="submit" look="primary" busy={recover.isPending}>
          Set new password
        </Button>
      </Form>
      <p className="text-center">
        <Link to="/sign-in" className="link">
          Back to sign-in
        </Link>
      </p>
    </CardPage>
  );
}
