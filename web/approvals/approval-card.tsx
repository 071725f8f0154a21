import { useMutation } from "@tanstack/react-query";
import { CalendarClock, Hourglass, type LucideIcon, Pencil, Snowflake } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { type Approval, hasVoted, whyNotApprover, whyNotDecider } from "../../core/approvals.ts";
import { Refusal } from "../../core/errors.ts";
import { timingOf } from "../../core/run-time.ts";
import { printable } from "../../core/text.ts";
import { api, explain, isRefusal, patience } from "../app/api.ts";
import { useMe } from "../app/queries.ts";
import { ProposalChoices, ProposalRequest, proposalHeading } from "../proposals/request.tsx";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";
import { TimeLeft } from "../ui/time.tsx";
import { ActionCard, Arguments } from "./action.tsx";
import { type Choice, Choices } from "./choices.tsx";
import { EditDialog } from "./edit-dialog.tsx";
import { GuardBadge, GuardStanding, needsPerson, useGuard } from "./guard.tsx";
import { keepFocus } from "./keys.tsx";
import { useFrozen } from "./live.ts";
import { isOrdinary, Requirements } from "./requirements.tsx";
import { Sleep } from "./sleeping.tsx";
import { ApprovalBadge, listNames, Settlement } from "./status.tsx";
import { Words } from "./when.tsx";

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

/** The server's answer to this person's own act, until the stream brings something newer. */
function useLatest(given: Approval): [Approval, (stored: Approval, over: Approval) => void] {
  const [own, setOwn] = useState<{ stored: Approval; over: Approval }>();
  // A request that is asked again has a new deadline, and no decision.
  const isSettled = own?.stored.decision && own.stored.expiresAt === given.expiresAt;
  const newer = given.status === "pending" && (own?.over === given || isSettled);
  return [own && newer ? own.stored : given, (stored, over) => setOwn({ stored, over })];
}

type Props = {
  approval: Approval;
  /** An earlier call of the same reply has yet to end. */
  behind?: boolean;
  /** In a chat, how the approved call is going: its status and its output. */
  run?: { badge: ReactNode; result: ReactNode; alarming: boolean } | undefined;
};

/** An approval, in the chat and in the inbox. Every status on it came from the server. */
export function ApprovalCard({ approval: given, behind, run }: Props): ReactNode {
  const me = useMe();
  const frozen = useFrozen();
  const card = useRef<HTMLElement>(null);
  const [approval, store] = useLatest(given);
  const [readDigest, setReadDigest] = useState(approval.digest);
  const [editingOver, setEditingOver] = useState<Approval>();
  const decision = useMutation({
    mutationFn: ({ choice, shown }: { choice: Choice; shown: Approval; over: Approval }) =>
      decide(shown, choice),
    onSuccess({ stored }, { over }) {
      store(stored, over);
      keepFocus(card.current);
    },
  });

  const { tool, input, status, digest, summary, warning, requester, editors } = approval;
  const pending = status === "pending";
  const heading = proposalHeading(approval);
  const changed = pending && digest !== readDigest;
  const ordinary = isOrdinary(approval);
  const gap =
    ordinary && pending && approval.requirements.length === 1
      ? approval.requirements[0]?.reason
      : undefined;
  const whyNot = hasVoted(me, approval)
    ? "You have approved. It is waiting for someone else."
    : whyNotApprover(me, approval);
  // In a chat, the guard has a place of its own.
  const guard = useGuard(run ? undefined : approval.guardId).data;
  const alarming =
    changed || (pending && warning) || run?.alarming || (guard && needsPerson(guard));
  const timing = approval.asleepUntil ? [] : timingOf(approval);
  const mayRevoke = requester.id === me.id || me.role === "admin" || !whyNotDecider(me, approval);

  function markRead(read: Approval): void {
    setReadDigest(read.digest);
    decision.reset();
    keepFocus(card.current);
  }

  return (
    <ActionCard
      ref={card}
      label="Approval"
      tool={tool}
      heading={heading}
      badge={
        (!heading && run?.badge) ||
        (guard ? <GuardBadge {...guard} /> : <ApprovalBadge {...approval} />)
      }
      border={alarming ? "warn" : pending && !whyNot ? "accent" : "plain"}
    >
      {changed && <Changed approval={approval} onRead={() => markRead(approval)} />}
      {warning && (
        <Notice tone="warn">
          <strong className="font-semibold">{printable(warning)}</strong>
        </Notice>
      )}
      {heading ? (
        <ProposalRequest approval={approval} />
      ) : (
        <Arguments tool={tool} input={input} edited={editors.length > 0} />
      )}
      {!run && (
        <p className="wrap-anywhere text-muted">
          {printable(summary)} {gap && editors.length === 0 && printable(gap)}
        </p>
      )}
      {!run && !ordinary && <Requirements {...approval} />}
      {!heading && run?.result}
      {guard && <GuardStanding guard={guard} />}
      {approval.asleepUntil && (
        <Sleep call={approval} until={approval.asleepUntil} mayRevoke={mayRevoke} />
      )}
      {timing.length > 0 && (
        <div
          className={`wrap-anywhere flex gap-2.5 ${pending ? "rounded-lg bg-accent-soft px-3 py-2.5" : "text-[13px] text-muted"}`}
        >
          <CalendarClock className={pending ? "mt-0.5 text-accent" : "mt-0.5 size-3.5"} />
          <div className="space-y-1">
            {timing.map((sentence) => (
              <p key={String(sentence[0])}>
                <Words sentence={sentence} />
              </p>
            ))}
          </div>
        </div>
      )}
      {editors.length > 0 && <Aside icon={Pencil}>Edited by {listNames(editors)}</Aside>}
      {behind && !run && (pending || (status === "approved" && !approval.outcome)) && (
        <Aside icon={Hourglass}>
          {pending ? "Would run after" : "Waits for"} an earlier call of the same reply.
        </Aside>
      )}
      {pending && frozen && (
        <Aside icon={Snowflake}>
          Tools are frozen, so this cannot be approved or edited until an admin lifts the freeze.
        </Aside>
      )}
      {pending && decision.error && <DecisionFailure error={decision.error} />}
      {decision.data?.late && (
        <Notice tone="warn">This was already settled, so your click changed nothing.</Notice>
      )}
      {pending && whyNot && <p className="wrap-anywhere font-medium">{whyNot}</p>}
      {pending ? (
        <div className="flex flex-wrap items-center justify-between gap-x-4 gap-y-3">
          {!whyNotDecider(me, approval) && (
            <Choices
              approval={approval}
              card={card}
              approve={whyNot ? "absent" : frozen || changed ? "held" : "offered"}
              sending={decision.isPending ? decision.variables.choice.decision : undefined}
              onChoose={(choice) => decision.mutate({ choice, shown: approval, over: given })}
              isFixed={Boolean(heading)}
              onEdit={frozen || heading ? undefined : () => setEditingOver(given)}
            />
          )}
          <p className="wrap-anywhere text-[13px] text-muted">
            Requested by {requester.name} · <TimeLeft until={approval.expiresAt} />
          </p>
        </div>
      ) : (
        <Settlement {...approval} />
      )}
      {pending && heading && <ProposalChoices approval={approval} />}
      {editingOver && (
        <EditDialog
          approval={approval}
          onClose={() => setEditingOver(undefined)}
          onSaved={(stored) => {
            store(stored, editingOver);
            setEditingOver(undefined);
            markRead(stored);
          }}
        />
      )}
    </ActionCard>
  );
}

function Changed({ approval, onRead }: { approval: Approval; onRead: () => void }): ReactNode {
  const action = (
    <Button size="small" onClick={onRead}>
      I have read it
    </Button>
  );
  return (
    <Notice tone="warn" action={action}>
      <strong className="font-semibold">
        {approval.editors.at(-1)?.name ?? "Someone"} changed this while you had it open.
      </strong>{" "}
      It is a new action, so read it again.
    </Notice>
  );
}

function Aside({ icon: Icon, children }: { icon: LucideIcon; children: ReactNode }): ReactNode {
  return (
    <p className="wrap-anywhere flex gap-2 text-[13px] text-muted">
      <Icon className="mt-0.5 size-3.5" />
      <span>{children}</span>
    </p>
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
