import { Moon } from "lucide-react";
import type { ReactNode } from "react";
import { nameCall } from "../../core/arguments.ts";
import type { Part } from "../../core/guards.ts";
import type { SleepingCall } from "../../core/sleeping.ts";
import { printable } from "../../core/text.ts";
import { api, patience } from "../app/api.ts";
import { Confirm } from "../ui/dialog.tsx";
import { ActionCard, Arguments } from "./action.tsx";
import { listNames, SleepBadge } from "./status.tsx";
import { When } from "./when.tsx";

type Props = { call: Part & { callId: string }; until: string; mayRevoke: boolean };

/** When a sleeping call will run, and the way to call it off. */
export function Sleep({ call, until, mayRevoke }: Props): ReactNode {
  const revoke = (): Promise<unknown> =>
    api.call("revokeSleepingCall", {
      params: { callId: call.callId },
      body: {},
      signal: patience(),
    });
  return (
    <div className="flex min-h-11 items-center gap-2.5 rounded-lg bg-accent-soft py-1.5 pr-1.5 pl-3">
      <Moon className="text-accent" />
      <p className="mr-auto">
        Sleeps until <When at={until} />
      </p>
      {mayRevoke && (
        <Confirm verb="Revoke" subject="this call" onConfirm={revoke}>
          {nameCall(call)} will not run. To run it after all, someone has to ask for it again.
        </Confirm>
      )}
    </div>
  );
}

export function SleepingCard({ call }: { call: SleepingCall }): ReactNode {
  const { tool, input, runAt, mayRevoke, approvers, rule } = call;
  return (
    <ActionCard label="Sleeping call" tool={tool} badge={<SleepBadge />} border="plain">
      <Arguments tool={tool} input={input} />
      <Sleep call={call} until={runAt} mayRevoke={mayRevoke} />
      <p className="wrap-anywhere text-[13px] text-muted">
        {approvers.length > 0 ? (
          `Approved by ${listNames(approvers)}`
        ) : (
          <>
            Allowed by the rule <q>{printable(rule)}</q>
          </>
        )}
      </p>
    </ActionCard>
  );
}
