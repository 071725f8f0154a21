import { memo, type ReactNode } from "react";
import { nameCall } from "../../core/arguments.ts";
import { GUARD_TOOL } from "../../core/guards.ts";
import { describeReading } from "../../core/readings.ts";
import { printable } from "../../core/text.ts";
import { ActionCard, Arguments } from "../approvals/action.tsx";
import { ApprovalCard } from "../approvals/approval-card.tsx";
import { Sleep } from "../approvals/sleeping.tsx";
import { CallBadge, SleepBadge } from "../approvals/status.tsx";
import { Answered, AnswerForm } from "../approvals/unknown-outcome.tsx";
import { Fold } from "../ui/fold.tsx";
import { Badge, Notice } from "../ui/notice.tsx";
import type { Call } from "./transcript.ts";
import { useFollowEnd } from "./use-follow-end.ts";

type Props = { call: Call; behind: boolean };

export const CallCard = memo(function CallCard({ call, behind }: Props): ReactNode {
  const { tool, input, status, approval, rule, answer, asleepUntil } = call;
  const alarming = status === "unknown" && !answer;
  const badge = <StatusBadge {...call} />;
  const result = <Result call={call} />;

  // It goes on in a card of its own, further down.
  if (status === "deferred") {
    return (
      <Fold label={`Put off until later: ${nameCall(call)}`}>
        <Arguments tool={tool} input={input} />
      </Fold>
    );
  }
  if (approval) {
    // A refusal is told by the approval itself, which also knows who refused.
    const ran = approval.status === "approved" && status !== "waiting";
    const run = ran ? { badge, result, alarming } : undefined;
    return <ApprovalCard approval={approval} behind={behind} run={run} />;
  }
  const reading = status !== "unknown" && !asleepUntil && describeReading(tool, input, status);
  if (reading) {
    return (
      <Fold label={printable(reading)}>
        <Arguments tool={tool} input={input} />
        {result}
      </Fold>
    );
  }
  return (
    <ActionCard label="Call" tool={tool} badge={badge} border={alarming ? "warn" : "plain"}>
      <Arguments tool={tool} input={input} />
      {result}
      {asleepUntil && (
        <Sleep call={{ tool, input, callId: call.id }} until={asleepUntil} mayRevoke />
      )}
      {rule && (
        <p className="wrap-anywhere text-[13px] text-muted">
          Allowed by the rule <q>{printable(rule)}</q>
        </p>
      )}
    </ActionCard>
  );
});

function StatusBadge({ tool, status, answer, asleepUntil }: Call): ReactNode {
  if (asleepUntil) return <SleepBadge />;
  // It may yet be undone, which its guard tells further down.
  if (tool === GUARD_TOOL && status === "succeeded")
    return <Badge tone="neutral">Change made</Badge>;
  return <CallBadge status={status} happened={answer?.happened} />;
}

function Result({ call: { id, tool, status, output, rule, answer } }: { call: Call }): ReactNode {
  const prose = <p className="wrap-anywhere whitespace-pre-wrap">{printable(output)}</p>;
  if (answer) {
    return (
      <Answered name={answer.by.name} happened={answer.happened}>
        {prose}
      </Answered>
    );
  }
  if (status === "unknown") {
    return (
      <>
        <Notice tone="warn">
          <strong className="block font-semibold">Check whether this happened.</strong>
          {prose}
        </Notice>
        <AnswerForm callId={id} />
      </>
    );
  }
  // A call that never started has no output, only Rove's sentence on why.
  return (
    output && (rule === undefined ? prose : <Output text={output} wraps={tool !== "run_command"} />)
  );
}

/** A command's output is columns whose end matters most. Another tool's is read from its start. */
function Output({ text, wraps }: { text: string; wraps: boolean }): ReactNode {
  const { ref } = useFollowEnd<HTMLElement>();
  return (
    <figure
      ref={wraps ? undefined : ref}
      aria-label="Output"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard has to reach it
      tabIndex={0}
      className="max-h-72 overflow-auto rounded-lg border"
    >
      <pre
        className={`px-3 py-2.5 text-[12.5px]/5 ${wraps ? "wrap-anywhere whitespace-pre-wrap" : "w-max"}`}
      >
        {printable(text)}
      </pre>
    </figure>
  );
}
