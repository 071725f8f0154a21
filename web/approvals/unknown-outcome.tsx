import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useRef, useState } from "react";
import type { UnknownOutcome } from "../../core/calls.ts";
import { api, patience } from "../app/api.ts";
import { useMe } from "../app/queries.ts";
import { Button } from "../ui/button.tsx";
import { Failure, Field } from "../ui/form.tsx";
import { Badge, Notice } from "../ui/notice.tsx";
import { ActionCard, Arguments } from "./action.tsx";
import { keepFocus } from "./keys.tsx";
import { CallBadge } from "./status.tsx";

type AnswerProps = { callId: string; onAnswered?: (happened: boolean) => void };

/** Not a `<form>`, where Enter in the note would give the first answer unasked. */
export function AnswerForm({ callId, onAnswered }: AnswerProps): ReactNode {
  const [note, setNote] = useState("");
  const answer = useMutation({
    mutationFn: (happened: boolean) =>
      api.call("answerUnknownOutcome", {
        params: { callId },
        body: { happened, note },
        signal: patience(),
      }),
    onSuccess: (_, happened) => onAnswered?.(happened),
  });
  const sent = answer.isPending || answer.isSuccess;
  return (
    <>
      <Field
        name="note"
        label="Note (optional)"
        hint="The conversation and the audit log get your answer and this note."
        required={false}
        maxLength={2000}
        autoComplete="off"
        value={note}
        onChange={({ target }) => setNote(target.value)}
      />
      <Failure error={answer.error} />
      <div className="flex gap-2">
        {[true, false].map((happened) => (
          <Button
            key={String(happened)}
            busy={sent && answer.variables === happened}
            disabled={sent && answer.variables !== happened}
            onClick={({ detail }) => detail < 2 && answer.mutate(happened)}
          >
            {happened ? "It happened" : "It did not"}
          </Button>
        ))}
      </div>
    </>
  );
}

type AnsweredProps = { name: string; happened: boolean; children?: ReactNode };

export function Answered({ name, happened, children }: AnsweredProps): ReactNode {
  return (
    <Notice tone="neutral">
      <strong className="block font-semibold text-ink">
        {name} says that it {happened ? "happened" : "did not happen"}.
      </strong>
      {children}
    </Notice>
  );
}

type CardProps = { call: UnknownOutcome; listed: boolean };

/** The inbox's card. One that is no longer `listed` was answered elsewhere, or its result came late. */
export function UnknownCard({ call: { callId, tool, input }, listed }: CardProps): ReactNode {
  const me = useMe();
  const card = useRef<HTMLElement>(null);
  const [happened, setHappened] = useState<boolean>();
  const answered = happened !== undefined;
  return (
    <ActionCard
      ref={card}
      label="Unknown outcome"
      tool={tool}
      badge={
        listed || answered ? (
          <CallBadge status="unknown" happened={happened} />
        ) : (
          <Badge tone="neutral">Resolved</Badge>
        )
      }
      border={listed && !answered ? "warn" : "plain"}
    >
      <Arguments tool={tool} input={input} />
      {answered && <Answered name={me.name} happened={happened} />}
      {!answered && !listed && <p className="text-muted">Its outcome is known now.</p>}
      {!answered && listed && (
        <>
          <Notice tone="warn">
            <strong className="block font-semibold">Check whether this happened.</strong>Rove was
            interrupted while it was running, and did not run it again.
          </Notice>
          <AnswerForm
            callId={callId}
            onAnswered={(answer) => {
              setHappened(answer);
              keepFocus(card.current);
            }}
          />
        </>
      )}
    </ActionCard>
  );
}
