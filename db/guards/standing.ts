import type { Updateable } from "kysely";
import { nameCall } from "../../core/arguments.ts";
import { type GuardStatus, TROUBLED } from "../../core/guards.ts";
import type { Actor } from "../../core/people.ts";
import type { Followup } from "../../core/workflows.ts";
import { closeOpenCalls } from "../calls.ts";
import type { Tx } from "../database.ts";
import { appendEvent } from "../events.ts";
import { addNotice } from "../notices.ts";
import { notify } from "../notifications.ts";
import type { Tables } from "../tables.ts";
import { finishTurn, stopTurn } from "../turns.ts";
import { findGuard, type GuardRow, requireGuard, toGuard } from "./read.ts";

/** Tells every channel how the guard stands now. */
export async function announceGuard(tx: Tx, id: string, by?: Actor): Promise<void> {
  const guard = toGuard(await requireGuard(tx, id));
  const { conversationId, callId, status, dismissed, checksPassed } = guard;
  tx.audit({
    ...{ kind: "guard.changed", by, conversationId, callId },
    details: { guardId: id, status, dismissed, checksPassed },
    content: { cause: guard.standing },
  });
  await appendEvent(tx, conversationId, { type: "guard.changed", turnId: id, guard });
  await notify(tx, "inbox");
}

export async function updateGuard(
  tx: Tx,
  { id }: GuardRow,
  changes: Updateable<Tables["guards"]>,
): Promise<void> {
  await tx.updateTable("guards").set(changes).where("id", "=", id).execute();
}

export type Ending = { status: GuardStatus; standing: string; output?: string; by?: Actor };

/** For news that people and the model should not have to look for. */
export async function report(
  tx: Tx,
  row: GuardRow,
  { status, standing, output, by }: Ending,
): Promise<void> {
  await updateGuard(tx, row, { status, standing });
  await announceGuard(tx, row.id, by);
  const text = `The guarded change ${nameCall(row.plan.change)}: ${standing}`;
  const path = TROUBLED.includes(status) ? "/approvals" : undefined;
  const requester = { id: row.requesterId, channel: row.channel };
  await addNotice(tx, row.conversationId, requester, { text, path, output });
}

/** Ends the guard and its errands, so that no check or undo is claimed from here on. */
export async function endGuard(tx: Tx, row: GuardRow, ending: Ending): Promise<Followup> {
  const { id: turnId, conversationId, undoTurnId } = row;
  const errand = { turnId, conversationId };
  const isCutShort = undoTurnId && ending.status !== "undone" && ending.status !== "not-undone";
  const { wake } = isCutShort ? await stopTurn(tx, conversationId, undoTurnId) : { wake: [] };
  const isChecking = await closeOpenCalls(tx, errand, "unclaimed");
  await report(tx, row, ending);
  if (!isChecking) {
    const reason = ending.status === "stopped" ? "cancelled" : "answered";
    return { wake, ...(await finishTurn(tx, errand, reason)) };
  }
  // An ordinary turn workflow sees the check killed, and ends the errand.
  await tx
    .updateTable("turns")
    .set({ stopping: true, parkedUntil: null })
    .where("id", "=", turnId)
    .execute();
  return { wake, start: errand };
}

/** For the errand of a guard that a backup held. It may have been undone since, so it is not taken up again. */
export async function abandonRestoredGuard(tx: Tx, turnId: string): Promise<boolean> {
  const row = await findGuard(tx, turnId);
  if (!row) return false;
  await closeOpenCalls(tx, { turnId, conversationId: row.conversationId }, "all");
  const standing =
    "Rove was restored from a backup, and cannot tell whether it was kept or undone. Check it by hand.";
  await report(tx, row, { status: "abandoned", standing });
  return true;
}
