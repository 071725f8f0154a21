import { sql } from "kysely";
import { bounded } from "../core/bounded-text.ts";
import { CANCELLED_OUTCOME, type Outcome, UNKNOWN_OUTCOME } from "../core/calls.ts";
import type { TurnRef } from "../core/conversations.ts";
import type { JsonObject } from "../core/json.ts";
import { joinLines } from "../core/text.ts";
import type { OpenCall } from "../core/workflows.ts";
import { underLock } from "./conversations.ts";
import { type Db, now, secondsFromNow, type Tx } from "./database.ts";
import { takeDeltas } from "./deltas.ts";
import { appendEvent } from "./events.ts";

/** Renewed every second. It is generous, because a false `unknown` is worse than a slow recovery. */
const CLAIM_SECONDS = 10;

export type Call = TurnRef & { id: string; tool: string; input: JsonObject };

export async function listOpenCalls(db: Db, turnId: string): Promise<OpenCall[]> {
  return db
    .selectFrom("calls")
    .innerJoin("approvals", "approvals.callId", "calls.id")
    .select(["calls.id as callId", "approvals.id as approvalId"])
    .where("turnId", "=", turnId)
    .where("calls.status", "in", ["waiting", "running"])
    .orderBy("calls.position")
    .execute();
}

/** The turn's running call or, with none, its earliest approved one. */
export async function findNextCall(
  db: Db,
  turnId: string,
): Promise<(Call & { running: boolean; approvalId: string; digest: string }) | undefined> {
  return db
    .selectFrom("calls")
    .innerJoin("approvals", "approvals.callId", "calls.id")
    .select([
      "calls.id",
      "turnId",
      "conversationId",
      "tool",
      "input",
      "digest",
      "approvals.id as approvalId",
    ])
    .select(sql<boolean>`calls.status = 'running'`.as("running"))
    .where("turnId", "=", turnId)
    .where("calls.status", "in", ["waiting", "running"])
    .where("approvals.status", "=", "approved")
    .orderBy("running", "desc")
    .orderBy("calls.position")
    .executeTakeFirst();
}

/**
 * Takes the one chance to run a call: a call leaves `waiting` once and never returns to it. It needs
 * an approval of this very digest, and no other call of the turn running.
 */
export async function claimCall(db: Db, call: Call, digest: string): Promise<boolean> {
  const { id, turnId, conversationId, tool, input } = call;
  return underLock(db, conversationId, async (tx) => {
    const approved = tx
      .selectFrom("approvals")
      .select("id")
      .where("callId", "=", id)
      .where("status", "=", "approved")
      .where("digest", "=", digest);
    const running = tx
      .selectFrom("calls")
      .select("id")
      .where("turnId", "=", turnId)
      .where("status", "=", "running");
    const claimed = await tx
      .updateTable("calls")
      .set({ status: "running", claimExpiresAt: secondsFromNow(CLAIM_SECONDS) })
      .where("id", "=", id)
      .where("status", "=", "waiting")
      .where(({ and, exists, not }) => and([exists(approved), not(exists(running))]))
      .returning("id")
      .executeTakeFirst();
    if (!claimed) return false;
    await appendEvent(tx, conversationId, {
      type: "tool.started",
      turnId,
      callId: id,
      tool,
      input,
    });
    return true;
  });
}

/** Extends the claim. It is `lost` once the call was given up as `unknown`. */
export async function renewClaim(
  db: Db,
  id: string,
): Promise<{ lost: boolean; stopping: boolean }> {
  return db
    .updateTable("calls")
    .from("turns")
    .set({ claimExpiresAt: secondsFromNow(CLAIM_SECONDS) })
    .whereRef("turns.id", "=", "calls.turnId")
    .where("calls.id", "=", id)
    .returning([sql<boolean>`calls.status <> 'running'`.as("lost"), "turns.stopping"])
    .executeTakeFirstOrThrow();
}

/** Writes a call's result and its event, provided that the call is still in the `from` status. */
export async function finishCall(
  tx: Tx,
  id: string,
  from: "waiting" | "running" | "unknown",
  outcome: Outcome,
): Promise<boolean> {
  const call = await tx
    .updateTable("calls")
    .set(outcome)
    .where("id", "=", id)
    .where("status", "=", from)
    .returning(["turnId", "conversationId", "tool", "input"])
    .executeTakeFirst();
  if (!call) return false;
  const { turnId, conversationId, tool, input } = call;
  if (from === "running") await takeDeltas(tx, turnId);
  await tx.updateTable("turns").set({ movedAt: now }).where("id", "=", turnId).execute();
  const fields = { turnId, callId: id, tool, ...outcome };
  await appendEvent(
    tx,
    conversationId,
    from === "unknown"
      ? { type: "tool.resolved", ...fields }
      : { type: "tool.finished", input, ...fields },
  );
  return true;
}

/** Records what a claimed call did. A result that comes after it was given up replaces `unknown`. */
export async function recordOutcome(db: Db, call: Call, outcome: Outcome): Promise<void> {
  await underLock(db, call.conversationId, async (tx) => {
    if (await finishCall(tx, call.id, "running", outcome)) return;
    if (outcome.status !== "unknown") await finishCall(tx, call.id, "unknown", outcome);
  });
}

/** Records `unknown` for the turn's running call if its claim has lapsed. True while it still runs. */
async function giveUpRunningCall(tx: Tx, turnId: string, evenIfClaimed: boolean): Promise<boolean> {
  const call = await tx
    .selectFrom("calls")
    .select(["id", sql<boolean>`claim_expires_at > ${now}`.as("claimed")])
    .where("turnId", "=", turnId)
    .where("status", "=", "running")
    .forNoKeyUpdate()
    .executeTakeFirst();
  if (!call) return false;
  if (call.claimed && !evenIfClaimed) return true;
  const { "tool.output": printed = "" } = await takeDeltas(tx, turnId);
  const output = joinLines(bounded(printed), UNKNOWN_OUTCOME.output);
  await finishCall(tx, call.id, "running", { status: "unknown", output });
  return false;
}

export async function giveUpLapsedCall(
  db: Db,
  { turnId, conversationId }: TurnRef,
): Promise<boolean> {
  return underLock(db, conversationId, (tx) => giveUpRunningCall(tx, turnId, false));
}

/** Gives the open calls of an ending turn their results. True if one is left running. */
export async function closeOpenCalls(
  tx: Tx,
  { turnId }: TurnRef,
  which: "all" | "unclaimed",
): Promise<boolean> {
  for (const { callId } of await listOpenCalls(tx, turnId)) {
    await finishCall(tx, callId, "waiting", CANCELLED_OUTCOME);
  }
  return giveUpRunningCall(tx, turnId, which === "all");
}
