import { useQuery } from "@tanstack/react-query";
import { Link, useSearch } from "@tanstack/react-router";
import { type ReactNode, useEffect, useState } from "react";
import { accountRoutes } from "../../core/api/accounts.ts";
import { ssoRoutes } from "../../core/api/people.ts";
import { SSO_ERRORS } from "../../core/sso.ts";
import { api } from "../app/api.ts";
import { Button, buttonStyle } from "../ui/button.tsx";
import { Failure, Field, Form } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { CardPage } from "../ui/page.tsx";
import { Loading } from "../ui/states.tsx";
import { methodsQuery } from "./methods.ts";
import { forgetPasswordChanged, wasPasswordChanged } from "./password-changed.ts";
import { useSignIn } from "./use-sign-in.ts";

export function SignIn(): ReactNode {
  const { next, error } = useSearch({ from: "/sign-in" });
  const signIn = useSignIn(next);
  const methods = useQuery(methodsQuery);
  const [passwordChanged] = useState(wasPasswordChanged);
  useEffect(forgetPasswordChanged, []);

  // Waits, so that the form does not jump. If the answer is a failure, passwords still work.
  if (!methods.isFetched) return <Loading />;
  const sso = methods.data?.sso;
  const ssoProblem = Object.entries(SSO_ERRORS).find(([code]) => code === error)?.[1];
  return (
    <CardPage title="Sign in">
      {passwordChanged && (
        <Notice tone="good">Your password is changed. Sign in with the new one.</Notice>
      )}
      {ssoProblem && signIn.isIdle && <Notice tone="bad">{ssoProblem}</Notice>}
      {sso && <SsoLink label={sso} next={next} />}
      <Form schema={accountRoutes.signIn.body} onSubmit={(account) => signIn.mutate(account)}>
        <Field name="email" label="Email" type="email" autoComplete="username" autoFocus={!sso} />
        <Field name="password" label="Password" type="password" autoComplete="current-password" />
        <Failure error={signIn.error} />
        <Button
          type="submit"
          look={sso ? "plain" : "primary"}
          busy={signIn.isPending || signIn.isSuccess}
        >
          Sign in
        </Button>
      </Form>
      <p className="text-center text-[13px]/6 text-muted">
        Forgot your password? Ask an admin for a link.
        <br />
        No admin can sign in?{" "}
        <Link to="/recover" className="link">
          Use the recovery key
        </Link>
      </p>
    </CardPage>
  );
}

function SsoLink({ label, next }: { label: string; next: string | undefined }): ReactNode {
  // An address that is too long is dropped: the sign-in matters more.
  const query = ssoRoutes.startSso.query.safeParse({ next }).data;
  return (
    <>
      <a href={api.url("startSso", { query })} className={`${buttonStyle("primary")} w-full`}>
        <span className="truncate">Sign in with {label}</span>
      </a>
      <p className="flex items-center gap-3 text-[13px] text-muted before:flex-1 before:border-line before:border-t after:flex-1 after:border-line after:border-t">
        or with a password
      </p>
    </>
  );
}
