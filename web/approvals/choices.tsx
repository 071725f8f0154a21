import { CalendarClock, Check, Pencil } from "lucide-react";
import { type ReactNode, type RefObject, useRef, useState } from "react";
import { Decision } from "../../core/api/approvals.ts";
import type { Approval } from "../../core/approvals.ts";
import { offersTime } from "../../core/run-time.ts";
import { Button } from "../ui/button.tsx";
import { Field, Form } from "../ui/form.tsx";
import { Key, keepFocus, useCardKeys } from "./keys.tsx";
import { LaterForm } from "./later-form.tsx";

const Reason = Decision.pick({ reason: true });

export type Choice = Omit<Decision, "digest">;

type Props = {
  card: RefObject<HTMLElement | null>;
  approval: Approval;
  /** `held` is for now: during a freeze, or until a changed action has been read. */
  approve: "offered" | "held" | "absent";
  sending: Choice["decision"] | undefined;
  onChoose: (choice: Choice) => void;
  /** Absent during a freeze, when no new action can be made. */
  onEdit: (() => void) | undefined;
  /** The request is a proposal's: it cannot be edited, and no model reads a denial. */
  isFixed: boolean;
};

function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "nearest" });
}

export function Choices({
  card,
  approval,
  approve,
  sending,
  onChoose,
  onEdit,
  isFixed,
}: Props): ReactNode {
  const [denying, setDenying] = useState(false);
  // A press that began on one action must not end on another.
  const { digest } = approval;
  const [timedDigest, setTimedDigest] = useState<string>();
  const [armedDigest, setArmedDigest] = useState<string>();
  const row = useRef<HTMLDivElement>(null);
  const editButton = useRef<HTMLButtonElement>(null);
  const offered = approve === "offered";
  const armed = offered && armedDigest === digest;
  const mayPutOff = offered && offersTime(approval);
  const timing = mayPutOff && timedDigest === digest;

  function edit(): void {
    // The dialog gives the focus back. Given to the card, it would land on Approve.
    editButton.current?.focus();
    onEdit?.();
  }

  useCardKeys(card, (key) => {
    const free = !denying && !timing && !sending;
    setArmedDigest(free && offered && key === "a" ? digest : undefined);
    if (!free) return false;
    if (key === "a" && offered) reveal(row.current);
    else if (key === "Enter" && armed) onChoose({ decision: "approve" });
    else if (key === "l" && mayPutOff) setTimedDigest(digest);
    else if (key === "d") setDenying(true);
    else if (key === "e") edit();
    else return false;
    return true;
  });

  function back(): void {
    keepFocus(card.current);
    setDenying(false);
    setTimedDigest(undefined);
  }

  if (timing) {
    return (
      <div ref={reveal} className="w-full scroll-mb-16">
        <LaterForm
          approval={approval}
          busy={sending === "approve"}
          onApprove={(runAt) => onChoose({ decision: "approve", runAt })}
          onBack={back}
        />
      </div>
    );
  }
  if (denying) {
    return (
      <div ref={reveal} className="w-full scroll-mb-16">
        <Form
          schema={Reason}
          onSubmit={({ reason }) => onChoose({ decision: "deny", ...(reason && { reason }) })}
        >
          <Field
            name="reason"
            label="Reason (optional)"
            hint={
              isFixed
                ? "It is shown on the proposal."
                : "The model reads this, so you can say what to do instead."
            }
            required={false}
            autoComplete="off"
            autoFocus
            onKeyDown={({ key }) => key === "Escape" && back()}
          />
          <div className="flex gap-2">
            <Button type="submit" look="danger" busy={sending === "deny"}>
              Deny request
            </Button>
            <Button look="quiet" disabled={Boolean(sending)} onClick={back}>
              Back
            </Button>
          </div>
        </Form>
      </div>
    );
  }
  return (
    <div ref={row} className="flex scroll-mb-16 flex-wrap items-center gap-1.5 sm:gap-2">
      {approve !== "absent" && (
        <Button
          key={digest}
          look="primary"
          disabled={!offered}
          busy={sending === "approve"}
          className={armed ? "outline-2 outline-brand outline-offset-2" : ""}
          // A double click's second half could land on another card that has moved under the pointer.
          onClick={({ detail }) => detail < 2 && onChoose({ decision: "approve" })}
        >
          <Check />
          Approve
        </Button>
      )}
      <Button disabled={Boolean(sending)} onClick={() => setDenying(true)}>
        Deny
      </Button>
      {approve !== "absent" && offersTime(approval) && (
        <Button
          look="quiet"
          aria-label="Approve for later"
          disabled={Boolean(sending) || !offered}
          onClick={() => setTimedDigest(digest)}
        >
          <CalendarClock className="size-3.5 max-sm:hidden" />
          Later
        </Button>
      )}
      {!isFixed && (
        <Button look="quiet" disabled={Boolean(sending) || !onEdit} ref={editButton} onClick={edit}>
          <Pencil className="size-3.5 max-sm:hidden" />
          Edit
        </Button>
      )}
      <span aria-live="polite" className="font-medium text-[13px] text-accent">
        {armed && (
          <>
            <Key>Enter</Key> approves
          </>
        )}
      </span>
    </div>
  );
}
