import { memo, type ReactNode } from "react";
import type { CallStatus } from "../../core/calls.ts";
import { printable } from "../../core/text.ts";
import { ActionCard, Arguments } from "../approvals/action.tsx";
import { ApprovalCard } from "../approvals/approval-card.tsx";
import { Spinner } from "../ui/button.tsx";
import { Badge, Notice, type Tone } from "../ui/notice.tsx";
import type { Call } from "./transcript.ts";
import { useFollowEnd } from "./use-follow-end.ts";

const STATUSES: Record<CallStatus, { label: string; tone: Tone }> = {
  waiting: { label: "Waiting", tone: "neutral" },
  running: { label: "Running", tone: "accent" },
  succeeded: { label: "Succeeded", tone: "good" },
  failed: { label: "Failed", tone: "bad" },
  denied: { label: "Denied", tone: "bad" },
  expired: { label: "Expired", tone: "neutral" },
  stale: { label: "Void", tone: "neutral" },
  cancelled: { label: "Stopped", tone: "neutral" },
  unknown: { label: "Outcome unknown", tone: "warn" },
};

export const CallCard = memo(function CallCard({ call }: { call: Call }): ReactNode {
  const { tool, input, status, output, approval } = call;
  const alarming = status === "unknown";
  const badge = (
    <Badge tone={STATUSES[status].tone}>
      {status === "running" && <Spinner className="size-3" />}
      {STATUSES[status].label}
    </Badge>
  );
  const result = alarming ? (
    <Notice tone="warn">
      <strong className="block font-semibold">Check whether this happened.</strong>
      <span className="whitespace-pre-wrap">{printable(output)}</span>
    </Notice>
  ) : (
    output && <Output text={output} />
  );

  if (approval) {
    // A refusal is told by the approval itself, which also knows who refused.
    const ran = approval.status === "approved" && status !== "waiting";
    return <ApprovalCard approval={approval} run={ran ? { badge, result, alarming } : undefined} />;
  }
  return (
    <ActionCard label="Call" tool={tool} badge={badge} border={alarming ? "warn" : "plain"}>
      <Arguments input={input} />
      {result}
    </ActionCard>
  );
});

function Output({ text }: { text: string }): ReactNode {
  const { ref } = useFollowEnd<HTMLElement>();
  return (
    <figure
      ref={ref}
      aria-label="Output"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard has to reach it
      tabIndex={0}
      className="max-h-72 overflow-auto rounded-lg border"
    >
      <pre className="w-max px-3 py-2.5 text-[12.5px]/5">{printable(text)}</pre>
    </figure>
  );
}
