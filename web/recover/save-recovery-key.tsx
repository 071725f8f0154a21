import { useBlocker } from "@tanstack/react-router";
import { type ReactNode, useState } from "react";
import { type Account, useSignIn } from "../sign-in/use-sign-in.ts";
import { Button } from "../ui/button.tsx";
import { Checkbox, Failure } from "../ui/form.tsx";
import { CardPage } from "../ui/page.tsx";
import { Secret } from "../ui/secret.tsx";

type Props = { recoveryKey: string; account: Account; next: string };

/** The last step of setup and of recovery: shows the new key once, then signs in. */
export function SaveRecoveryKey({ recoveryKey, account, next }: Props): ReactNode {
  const [saved, setSaved] = useState(false);
  const signIn = useSignIn(next);
  useBlocker({ shouldBlockFn: () => true, disabled: saved });
  return (
    <CardPage
      title="Save your recovery key"
      description="It is the only way back in if you lose your password, and it is shown only now. It works once, and replaces any earlier key."
    >
      <Secret label="Recovery key" value={recoveryKey} />
      <Checkbox
        label="I have saved this key somewhere safe"
        checked={saved}
        onChange={(event) => setSaved(event.target.checked)}
      />
      <Failure error={signIn.error} />
      <Button
        look="primary"
        className="w-full"
        disabled={!saved}
        busy={signIn.isPending || signIn.isSuccess}
        onClick={() => signIn.mutate(account)}
      >
        Continue
      </Button>
    </CardPage>
  );
}
