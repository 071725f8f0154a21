import { useMutation } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import type { z } from "zod";
import { accountRoutes } from "../../core/api/accounts.ts";
import { api } from "../app/api.ts";
import { useMe } from "../app/queries.ts";
import { Button, buttonStyle } from "../ui/button.tsx";
import { Failure, Field, Form } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { CardPage } from "../ui/page.tsx";

const { body: Body } = accountRoutes.decideDeviceSignIn;
const Code = Body.pick({ userCode: true });

/** The code is never read from the address: a stranger's link must not be one click from a token. */
export function Device(): ReactNode {
  const me = useMe();
  const decide = useMutation({
    mutationFn: (body: z.output<typeof Body>) => api.call("decideDeviceSignIn", { body }),
  });

  if (decide.isSuccess) {
    const approved = decide.variables.decision === "approve";
    return (
      <CardPage
        title={approved ? "Terminal signed in" : "Sign-in denied"}
        description={
          approved
            ? `“${decide.data.name}” can now act as you. Return to your terminal.`
            : `“${decide.data.name}” was given no access.`
        }
      >
        <Link to="/" className={`${buttonStyle()} w-full`}>
          Go to the chat
        </Link>
      </CardPage>
    );
  }
  return (
    <CardPage
      title="Sign in a terminal"
      description={`The terminal will act as you, ${me.email}, until you revoke its token.`}
    >
      <Notice tone="warn">
        Enter only a code that <code>rove login</code> shows in your own terminal. If someone sent
        you a code, it would give them your account.
      </Notice>
      <Form
        schema={Code}
        onSubmit={({ userCode }, action) =>
          decide.mutate({ userCode, decision: Body.shape.decision.parse(action) })
        }
      >
        <Field
          name="userCode"
          label="Code"
          autoComplete="off"
          autoCapitalize="characters"
          autoFocus
          className="text-center font-mono text-xl! uppercase tracking-[0.2em]"
        />
        <Failure error={decide.error} />
        <div className="grid grid-cols-2 gap-2">
          <Button type="submit" value="approve" look="primary" disabled={decide.isPending}>
            Approve
          </Button>
          <Button type="submit" value="deny" disabled={decide.isPending}>
            Deny
          </Button>
        </div>
      </Form>
    </CardPage>
  );
}
