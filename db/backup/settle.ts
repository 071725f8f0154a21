/** Whatever was unfinished in a backup may have been finished after it, so none of it is taken up again. */
import { sql } from "kysely";
import type { Freeze } from "../../core/api/policy.ts";
import { type Outcome, UNKNOWN_OUTCOME } from "../../core/calls.ts";
import type { TurnRef } from "../../core/conversations.ts";
import { announce, settleAsStale } from "../approvals/lifecycle.ts";
import { readRow } from "../approvals/read.ts";
import { finishCall, listOpenCalls } from "../calls.ts";
import { underLock } from "../conversations.ts";
import { type Db, now, type Tx } from "../database.ts";
import { abandonRestoredGuard } from "../guards/standing.ts";
import { beginSweep } from "../retention/sweeps.ts";
import { settleRestoredSchedules } from "../schedules/restored.ts";
import { finishTurn } from "../turns.ts";
import { listRunningTurns } from "../upkeep.ts";
import type { Facts } from "./file.ts";
import { unmark } from "./target.ts";

export type Settled = Record<
  "turns" | "calls" | "sleepers" | "guards" | "schedules" | "messages" | "posts",
  number
>;

const RESTORED = "Rove was restored from a backup";

const OUTCOME: Outcome = {
  status: "unknown",
  output: `${RESTORED} that was taken before this call had ended, and perhaps before it began.\n${UNKNOWN_OUTCOME.output}`,
};

/** A sleeping call whose time is still to come cannot have run, but it may have been revoked. */
async function cancelIfNotYetDue(tx: Tx, { turnId }: TurnRef): Promise<boolean> {
  const early = await tx
    .selectFrom("calls")
    .leftJoin("approvals", "approvals.callId", "calls.id")
    .select(["calls.id", "approvals.id as approvalId"])
    .where("calls.turnId", "=", turnId)
    .where("calls.runAt", ">", now)
    .executeTakeFirst();
  const output = `Not run: ${RESTORED}. Ask again if it is still needed.`;
  if (!early || !(await finishCall(tx, early.id, "waiting", { status: "cancelled", output })))
    return false;
  if (early.approvalId) await announce(tx, early.approvalId);
  return true;
}

/** Ends a turn and those in line behind it. */
async function endTurns(tx: Tx, first: TurnRef, settled: Settled): Promise<void> {
  for (let turn: TurnRef | undefined = first; turn; settled.turns++) {
    for (const { callId, approvalId } of await listOpenCalls(tx, turn.turnId)) {
      if (!(await finishCall(tx, callId, "waiting", OUTCOME)))
        await finishCall(tx, callId, "running", OUTCOME);
      settled.calls++;
      const approval = approvalId ? await readRow(tx, approvalId) : undefined;
      if (approval?.status === "pending") await settleAsStale(tx, approval, RESTORED);
      // Or its card would go on saying that it sleeps.
      else if (approval?.runAt) await announce(tx, approval.id);
    }
    const error = `${RESTORED} that was taken before this turn had ended. Check what it did before you ask again.`;
    turn = (await finishTurn(tx, turn, "failed", error)).start;
  }
}

/** Freezes the installation and ends all that was under way. Its last act lets Rove start. */
export async function settleRestored(
  db: Db,
  { takenAt, version }: Facts,
  signal: AbortSignal,
): Promise<Settled> {
  await sql`analyze`.execute(db);
  const settled = {
    turns: 0,
    calls: 0,
    sleepers: 0,
    guards: 0,
    schedules: 0,
    messages: 0,
    posts: 0,
  };
  for (const turn of await listRunningTurns(db, { parkedToo: true })) {
    signal.throwIfAborted();
    await underLock(db, turn.conversationId, async (tx) => {
      const { updatedAt } = await tx
        .selectFrom("conversations")
        .select("updatedAt")
        .where("id", "=", turn.conversationId)
        .executeTakeFirstOrThrow();
      if (await abandonRestoredGuard(tx, turn.turnId)) settled.guards++;
      if (await cancelIfNotYetDue(tx, turn)) settled.sleepers++;
      await endTurns(tx, turn, settled);
      // A restore is no activity, and must not put off a conversation's expiry.
      await tx
        .updateTable("conversations")
        .set({ updatedAt })
        .where("id", "=", turn.conversationId)
        .execute();
    });
  }

  return db.transact(async (tx) => {
    const arrivals = await tx.deleteFrom("arrivals").executeTakeFirstOrThrow();
    const posts = await tx
      .updateTable("deliveries")
      .set({
        status: "unknown",
        payload: null,
        finishedAt: now,
        problem: `${RESTORED} that was taken before this was sent.`,
      })
      .where("finishedAt", "is", null)
      .executeTakeFirstOrThrow();
    settled.messages = Number(arrivals.numDeletedRows);
    settled.posts = Number(posts.numUpdatedRows);
    await tx.deleteFrom("undeliveredEvents").execute();
    settled.schedules = await settleRestoredSchedules(tx);
    // Their terminals are long gone.
    await sql`delete from workspace_calls; delete from resumes`.execute(tx);
    // Each of these may have been used up or ended since.
    await sql`
      delete from sign_ins; delete from device_sign_ins; delete from invitations;
      delete from verifications; delete from link_codes; delete from mcp_sign_ins
    `.execute(tx);
    // One that was under way goes by an old clock. The new one erases what has expired since.
    await tx.deleteFrom("sweeps").where("finishedAt", "is", null).execute();
    await beginSweep(tx);

    const reason = `Restored from a backup of ${takenAt}. Check the unknown outcomes, the people and the policy first.`;
    const freeze: Freeze = { frozen: true, by: "Rove", at: new Date().toISOString(), reason };
    await tx
      .updateTable("installation")
      .set({ freezeState: JSON.stringify(freeze) })
      .execute();
    tx.audit({ kind: "backup.restored", details: { takenAt, version, ...settled } });
    await unmark(tx);
    return settled;
  });
}
