import { Moon } from "lucide-react";
import type { ReactNode } from "react";
import type { Approval, ApprovalStatus } from "../../core/approvals.ts";
import type { CallStatus } from "../../core/calls.ts";
import { printable } from "../../core/text.ts";
import { Spinner } from "../ui/button.tsx";
import { Badge, type Tone } from "../ui/notice.tsx";
import { Time } from "../ui/time.tsx";

const APPROVALS: Record<ApprovalStatus, { label: string; tone: Tone; note?: string }> = {
  pending: { label: "Needs approval", tone: "accent" },
  approved: { label: "Approved", tone: "good" },
  denied: { label: "Denied", tone: "bad" },
  expired: { label: "Expired", tone: "neutral", note: "Not run: it was not approved in time." },
  cancelled: { label: "Withdrawn", tone: "neutral", note: "Not run: its turn was stopped." },
  stale: {
    label: "Void",
    tone: "neutral",
    note: "Not run: what it would do, or who must approve it, has changed.",
  },
};

const CALLS: Record<CallStatus, { label: string; tone: Tone }> = {
  waiting: { label: "Waiting", tone: "neutral" },
  running: { label: "Running", tone: "accent" },
  succeeded: { label: "Succeeded", tone: "good" },
  failed: { label: "Failed", tone: "bad" },
  denied: { label: "Blocked", tone: "bad" },
  expired: { label: "Expired", tone: "neutral" },
  stale: { label: "Void", tone: "neutral" },
  cancelled: { label: "Stopped", tone: "neutral" },
  unknown: { label: "Outcome unknown", tone: "warn" },
  deferred: { label: "Put off", tone: "neutral" },
};

type CallProps = { status: CallStatus; happened?: boolean | undefined };

export function CallBadge({ status, happened }: CallProps): ReactNode {
  if (happened !== undefined)
    return <Badge tone="neutral">{happened ? "Happened" : "Did not happen"}</Badge>;
  return (
    <Badge tone={CALLS[status].tone}>
      {status === "running" && <Spinner className="size-3" />}
      {CALLS[status].label}
    </Badge>
  );
}

export function SleepBadge(): ReactNode {
  return (
    <Badge tone="accent">
      <Moon className="size-3!" />
      Sleeping
    </Badge>
  );
}

export function ApprovalBadge({ status, outcome, happened, asleepUntil }: Approval): ReactNode {
  if (asleepUntil) return <SleepBadge />;
  if (status === "approved" && outcome) return <CallBadge status={outcome} happened={happened} />;
  return <Badge tone={APPROVALS[status].tone}>{APPROVALS[status].label}</Badge>;
}

const LIST = new Intl.ListFormat("en-GB");

export function listNames(people: { name: string }[]): string {
  return LIST.format(people.map(({ name }) => name));
}

/** Who ended an approval, or what did. */
export function Settlement({ status, decision, votes, staleBecause }: Approval): ReactNode {
  const { label, note: usual } = APPROVALS[status];
  const note = staleBecause ? `Not run, because ${printable(staleBecause)}.` : usual;
  const voters = status === "approved" && votes.length > 0 ? votes : [decision ?? []].flat();
  return (
    <p className="wrap-anywhere text-[13px] text-muted">
      {note ??
        (decision && (
          <>
            {label} by {listNames(voters.map(({ by }) => by))} · <Time at={decision.at} />
            {decision.reason && (
              <q className="mt-1 block text-ink text-sm">{printable(decision.reason)}</q>
            )}
          </>
        ))}
    </p>
  );
}
