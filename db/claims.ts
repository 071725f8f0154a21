import { sql } from "kysely";
import { isSatisfied } from "../core/approvals.ts";
import { deniedOutcome, staleOutcome, TOOL_CHANGED } from "../core/calls.ts";
import type { Subject } from "../core/policy/judge.ts";
import { rulesOf } from "../core/policy/requirements.ts";
import { settleAsStale } from "./approvals/lifecycle.ts";
import { readRow, toApproval, underPolicy } from "./approvals/read.ts";
import { type Call, finishCall } from "./calls.ts";
import { underLock } from "./conversations.ts";
import { type Db, now, secondsFromNow, type Tx } from "./database.ts";
import { appendEvent } from "./events.ts";
import { type Gate, readGate } from "./policy.ts";
import { judgeCall, type Request } from "./verdicts.ts";

/** Renewed every second. It is generous, because a false `unknown` is worse than a slow recovery. */
const CLAIM_SECONDS = 10;

export type NextCall = Call &
  Request & { running: boolean; digest: string | null; approvalId: string | null };

/** The turn's earliest open call, unless it waits for people: a later one may depend on it. */
export async function findNextCall(db: Db, turnId: string): Promise<NextCall | undefined> {
  const call = await db
    .selectFrom("calls")
    .leftJoin("approvals", "approvals.callId", "calls.id")
    .select([
      "calls.id",
      "turnId",
      "conversationId",
      "tool",
      "input",
      "subject",
      "requesterId",
      "channel",
    ])
    .select([
      "calls.digest",
      "approvals.id as approvalId",
      sql<boolean>`calls.status = 'running'`.as("running"),
    ])
    .$narrowType<{ subject: Subject }>()
    .where("turnId", "=", turnId)
    .where("calls.status", "in", ["waiting", "running"])
    .select("approvals.status as approvalStatus")
    .orderBy("calls.position")
    .executeTakeFirst();
  return call && (call.approvalStatus ?? "approved") === "approved" ? call : undefined;
}

/**
 * Takes the one chance to run a call: a call leaves `waiting` once and never returns to it. `fresh`
 * is the action as its tool describes it now. If the call may no longer run, it gets its result instead.
 */
export async function claimCall(
  db: Db,
  call: NextCall,
  fresh: { digest: string; subject: Subject } | undefined,
): Promise<boolean> {
  const { id, turnId, conversationId, tool, input } = call;
  return underLock(db, conversationId, async (tx) => {
    const next = await findNextCall(tx, turnId);
    if (next?.id !== id || next.running) return false;
    const gate = await readGate(tx, { hold: true });
    const permit = await authorise(tx, gate, next, fresh);
    if (!permit) return false;
    const { rule, approvers } = permit;
    await tx
      .updateTable("calls")
      .set({
        status: "running",
        rule,
        startedAt: now,
        claimExpiresAt: secondsFromNow(CLAIM_SECONDS),
      })
      .where("id", "=", id)
      .execute();
    const by = { id: call.requesterId, channel: call.channel };
    const details = { tool, approvers, policyVersion: gate.version };
    tx.audit({
      kind: "call.started",
      by,
      conversationId,
      callId: id,
      rule,
      details,
      content: { input, digest: next.digest },
    });
    await appendEvent(tx, conversationId, {
      type: "tool.started",
      turnId,
      callId: id,
      tool,
      input,
      rule,
    });
    return true;
  });
}

/** The last look, at the action, the policy and each voter's authority as they all are now. */
async function authorise(
  tx: Tx,
  gate: Gate,
  call: NextCall,
  fresh: { digest: string; subject: Subject } | undefined,
): Promise<{ rule: string; approvers: string[] } | undefined> {
  const stored = call.approvalId ? await readRow(tx, call.approvalId) : undefined;
  const isSame = fresh?.digest === (stored ?? call).digest;
  if (fresh && isSame) {
    const verdict = await judgeCall(tx, gate, {
      ...call,
      subject: fresh.subject,
      editors: stored?.editors,
    });
    if (verdict.decision === "deny") {
      await tx.updateTable("calls").set({ rule: verdict.rule }).where("id", "=", call.id).execute();
      await finishCall(tx, call.id, "waiting", deniedOutcome(verdict.explanation));
      return undefined;
    }
    if (!stored && verdict.decision === "allow") return { rule: verdict.rule ?? "", approvers: [] };
    const approval =
      stored && toApproval(underPolicy({ ...stored, subject: fresh.subject }, gate.policy));
    if (approval && isSatisfied(approval)) {
      const counted = stored.votes.filter(({ id }) =>
        approval.votes.some(({ by }) => by.id === id),
      );
      return { rule: rulesOf(approval.requirements), approvers: counted.map(({ email }) => email) };
    }
  }
  const because = isSame ? "the policy or its approvers changed" : TOOL_CHANGED;
  if (stored) await settleAsStale(tx, stored, because);
  else await finishCall(tx, call.id, "waiting", staleOutcome(because));
  return undefined;
}

export type Claim = {
  /** The call was given up as `unknown`. */
  lost: boolean;
  stopping: boolean;
  frozen: boolean;
};

export async function renewClaim(db: Db, id: string): Promise<Claim> {
  return db
    .updateTable("calls")
    .from(["turns", "installation"])
    .set({ claimExpiresAt: secondsFromNow(CLAIM_SECONDS) })
    .whereRef("turns.id", "=", "calls.turnId")
    .where("calls.id", "=", id)
    .returning([
      sql<boolean>`calls.status <> 'running'`.as("lost"),
      "turns.stopping",
      sql<boolean>`(freeze_state ->> 'frozen')::boolean`.as("frozen"),
    ])
    .executeTakeFirstOrThrow();
}
