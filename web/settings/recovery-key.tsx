import { useQuery } from "@tanstack/react-query";
import { KeyRound } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../app/api.ts";
import { Confirm, Modal } from "../ui/dialog.tsx";
import { Notice } from "../ui/notice.tsx";
import { Section } from "../ui/page.tsx";
import { ShownOnce } from "../ui/secret.tsx";
import { Loaded } from "../ui/states.tsx";
import { recoveryKeyQuery, refreshPeople } from "./people-queries.ts";

export function RecoveryKey(): ReactNode {
  const current = useQuery(recoveryKeyQuery);
  const [key, setKey] = useState<string>();
  const forget = (): void => setKey(undefined);

  async function replace(): Promise<void> {
    setKey((await api.call("replaceRecoveryKey")).recoveryKey);
    void refreshPeople();
  }

  const make = (
    <Confirm standalone verb="Make" subject="a new key" onConfirm={replace}>
      The new key opens your account, and any earlier key stops working.
    </Confirm>
  );
  return (
    <Section
      title="Recovery key"
      description="The way back in when no admin can sign in."
      action={make}
    >
      <Loaded query={current}>
        {({ holder }) =>
          holder === null ? (
            <Notice tone="warn">
              <strong className="font-semibold">There is no recovery key.</strong> It ended when its
              holder was deactivated or given another role. Make a new one now.
            </Notice>
          ) : (
            <p className="wrap-anywhere flex gap-2.5 rounded-xl border bg-card px-4 py-3 text-muted">
              <KeyRound className="mt-0.5" />
              <span>
                Held by <strong className="font-medium text-ink">{holder}</strong>. It ends if they
                are deactivated or given another role.
              </span>
            </p>
          )
        }
      </Loaded>
      {key && (
        <Modal title="Save your recovery key" onClose={forget}>
          <ShownOnce label="New recovery key" value={key} onDone={forget}>
            It is shown only now. Keep it somewhere safe: whoever has it can set your password.
          </ShownOnce>
        </Modal>
      )}
    </Section>
  );
}
