import { Link, useSearch } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { accountRoutes } from "../../core/api/accounts.ts";
import { Button } from "../ui/button.tsx";
import { Failure, Field, Form } from "../ui/form.tsx";
import { CardPage } from "../ui/page.tsx";
import { useSignIn } from "./use-sign-in.ts";

export function SignIn(): ReactNode {
  const signIn = useSignIn(useSearch({ from: "/sign-in" }).next);
  return (
    <CardPage title="Sign in">
      <Form schema={accountRoutes.signIn.body} onSubmit={(account) => signIn.mutate(account)}>
        <Field name="email" label="Email" type="email" autoComplete="username" autoFocus />
        <Field name="password" label="Password" type="password" autoComplete="current-password" />
        <Failure error={signIn.error} />
        <Button type="submit" look="primary" busy={signIn.isPending || signIn.isSuccess}>
          Sign in
        </Button>
      </Form>
      <p className="text-center text-muted">
        Locked out?{" "}
        <Link to="/recover" className="link">
          Use the recovery key
        </Link>
      </p>
    </CardPage>
  );
}
