import { memo, type ReactNode } from "react";
import { excerpt, printable } from "../../core/text.ts";
import { ActionCard, Arguments } from "../approvals/action.tsx";
import { ApprovalCard } from "../approvals/approval-card.tsx";
import { CallBadge } from "../approvals/status.tsx";
import { Answered, AnswerForm } from "../approvals/unknown-outcome.tsx";
import { Fold } from "../ui/fold.tsx";
import { Notice } from "../ui/notice.tsx";
import type { Call } from "./transcript.ts";
import { useFollowEnd } from "./use-follow-end.ts";

type Props = { call: Call; behind: boolean };

export const CallCard = memo(function CallCard({ call, behind }: Props): ReactNode {
  const { tool, input, status, approval, rule, answer } = call;
  const alarming = status === "unknown" && !answer;
  const badge = <CallBadge status={status} happened={answer?.happened} />;
  const result = <Result call={call} />;

  if (approval) {
    // A refusal is told by the approval itself, which also knows who refused.
    const ran = approval.status === "approved" && status !== "waiting";
    const run = ran ? { badge, result, alarming } : undefined;
    return <ApprovalCard approval={approval} behind={behind} run={run} />;
  }
  if (tool === "read_output" && status !== "unknown") return <Reading call={call} />;
  return (
    <ActionCard label="Call" tool={tool} badge={badge} border={alarming ? "warn" : "plain"}>
      <Arguments tool={tool} input={input} />
      {result}
      {rule && (
        <p className="wrap-anywhere text-[13px] text-muted">
          Allowed by the rule <q>{printable(rule)}</q>
        </p>
      )}
    </ActionCard>
  );
});

/** The model paging through text that it was already given, which changes nothing. */
function Reading({ call }: { call: Call }): ReactNode {
  const { tool, input, status } = call;
  const [doing, done] =
    typeof input.search === "string"
      ? ["Searching", `Searched a long text for “${printable(excerpt(input.search, 60))}”`]
      : ["Reading", "Read more of a long text"];
  const ended = status === "succeeded" ? done : `${doing} a long text did not succeed`;
  return (
    <Fold label={status === "waiting" || status === "running" ? `${doing} a long text…` : ended}>
      <Arguments tool={tool} input={input} />
      <Result call={call} />
    </Fold>
  );
}

function Result({ call: { id, status, output, rule, answer } }: { call: Call }): ReactNode {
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
  return output && (rule === undefined ? prose : <Output text={output} />);
}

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
