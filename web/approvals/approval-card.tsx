import { useMutation } from "@tanstack/react-query";
import { Check } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Decision } from "../../core/api/approvals.ts";
import { type Approval, type ApprovalStatus, whyNotDecider } from "../../core/approvals.ts";
import { Refusal } from "../../core/errors.ts";
import { printable } from "../../core/text.ts";
import { api, explain, isRefusal, patience } from "../app/api.ts";
import { useMe } from "../app/queries.ts";
import { Button } from "../ui/button.tsx";
import { Field, Form } from "../ui/form.tsx";
import { Badge, Notice, type Tone } from "../ui/notice.tsx";
import { Time, TimeLeft } from "../ui/time.tsx";
import { ActionCard, Arguments } from "./action.tsx";

const STATUSES: Record<ApprovalStatus, { label: string; tone: Tone; note?: string }> = {
  pending: { label: "Needs approval", tone: "accent" },
  approved: { label: "Approved", tone: "good" },
  denied: { label: "Denied", tone: "bad" },
  expired: { label: "Expired", tone: "neutral", note: "Not run: nobody approved it in time." },
  cancelled: { label: "Withdrawn", tone: "neutral", note: "Not run: its turn was stopped." },
  stale: { label: "Void", tone: "neutral", note: "Not run: what it would do has changed." },
};

const Reason = Decision.pick({ reason: true });

type Choice = Omit<Decision, "digest">;

/** Gives the approval as the server holds it afterwards. `late` means that it was settled already. */
async function decide(
  { id, digest }: Approval,
  choice: Choice,
): Promise<{ stored: Approval; late: boolean }> {
  const request = { params: { id }, signal: patience() };
  try {
    const stored = await api.call("decide", { ...request, body: { ...choice, digest } });
    return { stored, late: false };
  } catch (error) {
    if (!isRefusal(error, 409)) throw error;
    const stored = await api.call("getApproval", request);
    if (stored.status === "pending") throw error;
    return { stored, late: true };
  }
}

type Props = {
  approval: Approval;
  /** In a chat, how the approved call is going: its status and its output. */
  run?: { badge: ReactNode; result: ReactNode; alarming: boolean } | undefined;
};

/** An approval, in the chat and in the inbox. Every status on it came from the server. */
export function ApprovalCard({ approval: given, run }: Props): ReactNode {
  const decision = useMutation({ mutationFn: (choice: Choice) => decide(given, choice) });
  const approval = given.status === "pending" ? (decision.data?.stored ?? given) : given;
  const { tool, input, status, summary, warning, requester, expiresAt } = approval;
  const { label, tone } = STATUSES[status];
  const pending = status === "pending";
  const whyNot = whyNotDecider(useMe(), approval);

  return (
    <ActionCard
      label="Approval"
      tool={tool}
      badge={run?.badge ?? <Badge tone={tone}>{label}</Badge>}
      border={(pending && warning) || run?.alarming ? "warn" : pending ? "accent" : "plain"}
    >
      {warning && (
        <Notice tone="warn">
          <strong className="font-semibold">{printable(warning)}</strong>
        </Notice>
      )}
      <Arguments input={input} />
      {!run && <p className="wrap-anywhere text-muted">{printable(summary)}</p>}
      {run?.result}
      {pending && decision.error && <DecisionFailure error={decision.error} />}
      {decision.data?.late && (
        <Notice tone="warn">This was already settled, so your click changed nothing.</Notice>
      )}
      {pending ? (
        <div className="flex flex-wrap items-center justify-between gap-x-4 gap-y-3">
          {whyNot ? (
            <p className="font-medium">{whyNot}</p>
          ) : (
            <Choices
              sending={decision.isPending ? decision.variables.decision : undefined}
              onChoose={decision.mutate}
            />
          )}
          <p className="wrap-anywhere text-[13px] text-muted">
            Requested by {requester.name} · <TimeLeft until={expiresAt} />
          </p>
        </div>
      ) : (
        <Settlement approval={approval} />
      )}
    </ActionCard>
  );
}

function DecisionFailure({ error }: { error: Error }): ReactNode {
  const final = error instanceof Refusal && error.status < 500;
  return (
    <Notice tone="bad">
      {explain(error)} {!final && "Your decision was not confirmed. Try again."}
    </Notice>
  );
}

function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "nearest" });
}

type ChoicesProps = { sending: Choice["decision"] | undefined; onChoose: (choice: Choice) => void };

function Choices({ sending, onChoose }: ChoicesProps): ReactNode {
  const [denying, setDenying] = useState(false);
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
            hint="The model reads this, so you can say what to do instead."
            required={false}
            autoComplete="off"
            autoFocus
          />
          <div className="flex gap-2">
            <Button type="submit" look="danger" busy={sending === "deny"}>
              Deny request
            </Button>
            <Button look="quiet" disabled={Boolean(sending)} onClick={() => setDenying(false)}>
              Back
            </Button>
          </div>
        </Form>
      </div>
    );
  }
  return (
    <div className="flex gap-2">
      <Button
        look="primary"
        busy={sending === "approve"}
        // A double click's second half could land on another card that has moved under the pointer.
        onClick={({ detail }) => detail < 2 && onChoose({ decision: "approve" })}
      >
        <Check />
        Approve
      </Button>
      <Button disabled={Boolean(sending)} onClick={() => setDenying(true)}>
        Deny
      </Button>
    </div>
  );
}

function Settlement({ approval: { status, decision } }: { approval: Approval }): ReactNode {
  const { label, note } = STATUSES[status];
  return (
    <p className="wrap-anywhere text-[13px] text-muted">
      {note ??
        (decision && (
          <>
            {label} by {decision.by.name} · <Time at={decision.at} />
            {decision.reason && (
              <q className="mt-1 block text-ink text-sm">{printable(decision.reason)}</q>
            )}
          </>
        ))}
    </p>
  );
}
