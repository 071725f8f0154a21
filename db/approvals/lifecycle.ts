import type { UpdateObject } from "kysely";
import {
  type Approval,
  type ApprovalStatus,
  isSatisfied,
  refusedOutcome,
} from "../../core/approvals.ts";
import { type Action, CANCELLED_OUTCOME } from "../../core/calls.ts";
import type { TurnRef } from "../../core/conversations.ts";
import type { Actor } from "../../core/people.ts";
import { escalate, type Requirement, rulesOf } from "../../core/policy/requirements.ts";
import type { Policy } from "../../core/policy/rules.ts";
import type { Window } from "../../core/policy/windows.ts";
import type { NewEntry } from "../audit/chain.ts";
import { finishCall, listOpenCalls } from "../calls.ts";
import { underLock } from "../conversations.ts";
import { type Db, now, secondsFromNow, type Tx } from "../database.ts";
import { appendEvent } from "../events.ts";
import { notify } from "../notifications.ts";
import { readGate } from "../policy.ts";
import type { Tables } from "../tables.ts";
import { type ApprovalRow, readRow, readRows, toApproval, underPolicy } from "./read.ts";

/** What every audit entry about an approval says. */
export function about({
  conversationId,
  callId,
  requirements,
}: ApprovalRow): Pick<NewEntry, "conversationId" | "callId" | "rule"> {
  return { conversationId, callId, rule: rulesOf(requirements) };
}

export function requirementColumns(
  requirements: Requirement[],
  remindedSeconds: number,
): { requirements: string; audience: string[] } {
  const audience = new Set(
    requirements.flatMap((each) => escalate(each, remindedSeconds).approvers),
  );
  return { requirements: JSON.stringify(requirements), audience: [...audience] };
}

export async function updateApproval(
  tx: Tx,
  id: string,
  changes: UpdateObject<Tables, "approvals">,
): Promise<void> {
  await tx.updateTable("approvals").set(changes).where("id", "=", id).execute();
}

/** Tells every channel how the approval stands now, and ends its call if that is a no. */
export async function announce(tx: Tx, id: string): Promise<Approval> {
  const approval = toApproval(await readRow(tx, id));
  const outcome = refusedOutcome(approval);
  if (outcome) approval.outcome = outcome.status;
  await appendEvent(tx, approval.conversationId, {
    type: "approval.changed",
    turnId: approval.turnId,
    approval,
  });
  await notify(tx, "inbox");
  if (outcome) await finishCall(tx, approval.callId, "waiting", outcome);
  return approval;
}

export async function requestApproval(
  tx: Tx,
  request: {
    callId: string;
    action: Action;
    digest: string;
    requirements: Requirement[];
    windows: Window[];
    expiresInSeconds: number;
    askedAgainBecause?: string;
    editors?: ApprovalRow["editors"];
  },
): Promise<void> {
  const { callId, digest, action, requirements, windows, expiresInSeconds, askedAgainBecause } =
    request;
  const { summary, warning } = action;
  const { id } = await tx
    .insertInto("approvals")
    .values({
      callId,
      digest,
      summary,
      warning,
      askedAgainBecause,
      editors: request.editors && JSON.stringify(request.editors),
      windows: JSON.stringify(windows),
      ...requirementColumns(requirements, 0),
      expiresAt: secondsFromNow(expiresInSeconds),
    })
    .returning("id")
    .executeTakeFirstOrThrow();
  await announce(tx, id);
}

/** The one way out of `pending`. The row was read under the conversation's lock, so any race has one winner. */
export async function settle(
  tx: Tx,
  row: ApprovalRow,
  status: Exclude<ApprovalStatus, "pending">,
  vote?: { by: Actor; reason: string | null },
): Promise<Approval> {
  const decision = vote && {
    decidedBy: vote.by.id,
    decidedThrough: vote.by.channel,
    reason: vote.reason,
  };
  await updateApproval(tx, row.id, { status, settledAt: row.settledAt ?? now, ...decision });
  tx.audit({ kind: "approval.settled", by: vote?.by, ...about(row), details: { status } });
  return announce(tx, row.id);
}

export async function settleAsStale(tx: Tx, row: ApprovalRow, because: string): Promise<void> {
  await updateApproval(tx, row.id, { staleBecause: because });
  await settle(tx, row, "stale");
}

/** Approves if the votes that count now meet every requirement. The latest of them is the decision. */
export async function settleIfSatisfied(tx: Tx, row: ApprovalRow): Promise<Approval | undefined> {
  const approval = toApproval(row);
  const last = approval.votes.at(-1);
  if (!last || !isSatisfied(approval)) return undefined;
  return settle(tx, row, "approved", {
    by: { id: last.by.id, channel: last.channel },
    reason: last.reason ?? null,
  });
}

/** What has changed under a waiting approval: its requirements, its windows, or a voter's authority. */
function findDrift(
  row: ApprovalRow,
  policy: Policy,
): { current: ApprovalRow; voidVotes: ApprovalRow["votes"] } | undefined {
  const current = underPolicy(row, policy);
  const counted = toApproval(current).votes.map(({ by }) => by.id);
  const voidVotes = row.votes.filter(({ id }) => !counted.includes(id));
  const termsOf = ({ requirements, windows }: ApprovalRow): string =>
    JSON.stringify([requirements, windows]);
  const same = termsOf(current) === termsOf(row);
  return same && voidVotes.length === 0 ? undefined : { current, voidVotes };
}

/** Reads an approval and, if it is pending, first brings it up to date with the clock, the policy and its voters. */
export async function review(tx: Tx, id: string): Promise<ApprovalRow> {
  const row = await readRow(tx, id);
  if (row.status !== "pending") return row;
  if (row.expiresAt <= row.now) {
    await settle(tx, row, "expired");
    return readRow(tx, id);
  }
  const drift = findDrift(row, (await readGate(tx)).policy);
  if (!drift) return row;
  const { current, voidVotes } = drift;
  await updateApproval(tx, id, {
    ...requirementColumns(current.requirements, row.remindedSeconds),
    windows: JSON.stringify(current.windows),
  });
  await voidVotesOf(tx, current, voidVotes, "The voter's authority has ended");
  if (!(await settleIfSatisfied(tx, current))) await announce(tx, id);
  return readRow(tx, id);
}

export async function voidVotesOf(
  tx: Tx,
  row: ApprovalRow,
  votes: ApprovalRow["votes"],
  cause: string,
): Promise<void> {
  for (const { id, email, missed } of votes) {
    await tx
      .deleteFrom("votes")
      .where("approvalId", "=", row.id)
      .where("personId", "=", id)
      .execute();
    tx.audit({
      kind: "vote.voided",
      ...about(row),
      details: { voter: email, cause: missed ? "The time that it was for has passed" : cause },
    });
  }
}

const BATCH = 200;

/**
 * After a change of policy or people, updates the approvals that it touches and gives their ids.
 * This is for what people see: each vote, and each call before it runs, is checked by itself.
 */
export async function reviewPending(db: Db): Promise<string[]> {
  const { policy } = await readGate(db);
  const changed: string[] = [];
  let cursor: string | undefined;
  do {
    const rows = await readRows(db, { status: "pending", cursor, limit: BATCH });
    for (const { id, conversationId } of rows.filter((row) => findDrift(row, policy))) {
      await underLock(db, conversationId, (tx) => review(tx, id));
      changed.push(id);
    }
    cursor = rows[BATCH - 1]?.position;
  } while (cursor);
  return changed;
}

/** Expires the approval or sends its reminder, if either is due, and says how long until the next is. */
export async function advance(
  db: Db,
  id: string,
): Promise<{ status: ApprovalStatus; remainingMs: number }> {
  const [found] = await readRows(db, { id });
  if (found?.status !== "pending") return { status: found?.status ?? "cancelled", remainingMs: 0 };
  return underLock(db, found.conversationId, async (tx) => {
    const row = await review(tx, id);
    if (row.status !== "pending") return { status: row.status, remainingMs: 0 };
    const waitedMs = row.now.getTime() - row.askedAt.getTime();
    const unsent = row.requirements
      .flatMap(({ reminders }) => reminders.map(({ afterSeconds }) => afterSeconds))
      .filter((seconds) => seconds > row.remindedSeconds);
    const due = unsent.filter((seconds) => seconds * 1000 <= waitedMs);
    if (due.length > 0) await remind(tx, row, Math.max(...due));
    const waits = unsent.map((seconds) => seconds * 1000 - waitedMs).filter((ms) => ms > 0);
    return {
      status: "pending",
      remainingMs: Math.min(row.expiresAt.getTime() - row.now.getTime(), ...waits),
    };
  });
}

async function remind(tx: Tx, row: ApprovalRow, remindedSeconds: number): Promise<void> {
  const columns = requirementColumns(row.requirements, remindedSeconds);
  await updateApproval(tx, row.id, { ...columns, remindedSeconds });
  // Wherever the request was made, a channel may want to pass the reminder on.
  await tx
    .updateTable("conversations")
    .set({ followed: true })
    .where("id", "=", row.conversationId)
    .execute();
  tx.audit({
    kind: "approval.reminded",
    ...about(row),
    details: { afterSeconds: remindedSeconds, approvers: columns.audience },
  });
  // Someone who voted under one rule may now count under another too.
  if (!(await settleIfSatisfied(tx, { ...row, remindedSeconds }))) await announce(tx, row.id);
}

/** Cancels the pending approvals of an ending turn, and gives their ids. */
export async function withdrawApprovals(tx: Tx, { turnId }: TurnRef): Promise<string[]> {
  const withdrawn: string[] = [];
  for (const { approvalId } of await listOpenCalls(tx, turnId)) {
    const row = approvalId ? await readRow(tx, approvalId) : undefined;
    // Its cards would go on saying that it sleeps.
    if (row?.runAt && (await finishCall(tx, row.callId, "waiting", CANCELLED_OUTCOME)))
      await announce(tx, row.id);
    if (row?.status !== "pending") continue;
    await settle(tx, row, "cancelled");
    withdrawn.push(row.id);
  }
  return withdrawn;
}
