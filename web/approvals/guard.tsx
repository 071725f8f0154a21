import { type UseQueryResult, useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { SeenGuard } from "../../core/api/approvals.ts";
import { nameCall } from "../../core/arguments.ts";
import {
  GUARD_LABELS,
  GUARD_TOOL,
  type Guard,
  type GuardStatus,
  TROUBLED,
  UNDER_WAY,
} from "../../core/guards.ts";
import { plural, printable } from "../../core/text.ts";
import { api, patience, queryClient } from "../app/api.ts";
import { Button, Spinner } from "../ui/button.tsx";
import { Confirm } from "../ui/dialog.tsx";
import { Failure } from "../ui/form.tsx";
import { Badge, type Tone } from "../ui/notice.tsx";
import { TimeLeft } from "../ui/time.tsx";
import { ActionCard, Arguments } from "./action.tsx";

const TONES: Record<GuardStatus, Tone> = {
  changing: "accent",
  checking: "accent",
  undoing: "warn",
  kept: "good",
  undone: "warn",
  failed: "bad",
  stopped: "neutral",
  abandoned: "bad",
  "not-undone": "bad",
};

export function needsPerson({ status, dismissed }: Guard): boolean {
  return TROUBLED.includes(status) && !dismissed;
}

export function isLive(guard: Guard): boolean {
  return UNDER_WAY.includes(guard.status) || needsPerson(guard);
}

/** Follows a guard for as long as it can change. Checks have no events, so only this counts them. */
export function useGuard(id: string | undefined): UseQueryResult<SeenGuard> {
  return useQuery({
    queryKey: ["approvals", "guard", id],
    queryFn: () => api.call("getGuard", { params: { id: id ?? "" } }),
    enabled: ({ state }) => id !== undefined && (!state.data || isLive(state.data)),
  });
}

export function GuardBadge({ status }: Guard): ReactNode {
  return (
    <Badge tone={TONES[status]}>
      {UNDER_WAY.includes(status) && <Spinner className="size-3" />}
      {GUARD_LABELS[status]}
    </Badge>
  );
}

type Props = { guard: Guard & { mayStop?: boolean }; badge?: ReactNode };

/** How a guard stands or how it ended, and what can be done about it. */
export function GuardStanding({ guard, badge }: Props): ReactNode {
  const { id, plan, status, standing, checksPassed, endsAt, mayStop } = guard;
  async function send(route: "stopGuard" | "dismissGuard"): Promise<void> {
    const stored = await api.call(route, { params: { id }, body: {}, signal: patience() });
    queryClient.setQueryData(["approvals", "guard", id], stored);
  }
  const dismiss = useMutation({ mutationFn: () => send("dismissGuard") });
  return (
    <section
      aria-label="Guard"
      className={`space-y-2 rounded-lg border px-3 py-2.5 text-sm ${needsPerson(guard) ? "border-bad/50 bg-bad-soft" : ""}`}
    >
      <p className="wrap-anywhere">{printable(standing)}</p>
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
        {badge}
        <p className="mr-auto text-[13px] text-muted">
          {plural(checksPassed, "check")} passed
          {status === "checking" && endsAt && (
            <>
              {" · "}
              <TimeLeft until={endsAt} />
            </>
          )}
        </p>
        {mayStop && UNDER_WAY.includes(status) && (
          <Confirm verb="Stop" subject="guarding" standalone onConfirm={() => send("stopGuard")}>
            {nameCall(plan.change)} stays as it is. It is not checked again, and not undone.
          </Confirm>
        )}
        {mayStop && needsPerson(guard) && (
          <Button busy={dismiss.isPending} onClick={() => dismiss.mutate()}>
            Dismiss
          </Button>
        )}
      </div>
      <Failure error={dismiss.error} />
    </section>
  );
}

/** The inbox's card. One that is no longer `listed` has ended, or was dismissed. */
export function GuardCard({ known, listed }: { known: SeenGuard; listed: boolean }): ReactNode {
  const guard = useGuard(listed ? undefined : known.id).data ?? known;
  return (
    <ActionCard
      label="Guarded change"
      tool={GUARD_TOOL}
      badge={<GuardBadge {...guard} />}
      border={needsPerson(guard) ? "warn" : "plain"}
    >
      <Arguments tool={GUARD_TOOL} input={guard.plan} />
      <GuardStanding guard={guard} />
    </ActionCard>
  );
}
