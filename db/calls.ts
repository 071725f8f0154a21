import { sql } from "kysely";
import { nameCall } from "../core/arguments.ts";
import { bounded } from "../core/bounded-text.ts";
import {
  CANCELLED_OUTCOME,
  interruptedOutcome,
  type Outcome,
  type OutcomeStatus,
} from "../core/calls.ts";
import type { TurnRef } from "../core/conversations.ts";
import type { JsonObject } from "../core/json.ts";
import type { Channel } from "../core/people.ts";
import { joinLines } from "../core/text.ts";
import type { OpenCall } from "../core/workflows.ts";
import { underLock } from "./conversations.ts";
import { type Db, now, type Tx } from "./database.ts";
import { takeDeltas } from "./deltas.ts";
import { appendEvent } from "./events.ts";
import { addNotice } from "./notices.ts";
import { notify } from "./notifications.ts";
import { storeText } from "./stored-texts.ts";

export type Call = TurnRef & { id: string; tool: string; input: JsonObject };

export async function listOpenCalls(db: Db, turnId: string): Promise<OpenCall[]> {
  return db
    .selectFrom("calls")
    .leftJoin("approvals", "approvals.callId", "calls.id")
    .select(["calls.id as callId", "approvals.id as approvalId"])
    .where("turnId", "=", turnId)
    .where("calls.status", "in", ["waiting", "running"])
    .orderBy("calls.position")
    .execute();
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
    .set({ status: outcome.status, output: outcome.output })
    .where("id", "=", id)
    .where("status", "=", from)
    .returning([
      "turnId",
      "conversationId",
      "tool",
      "input",
      "requesterId",
      "channel",
      "rule",
      "digest",
      "part",
      "runAt",
      "deferredFrom",
    ])
    .executeTakeFirst();
  if (!call) return false;
  const { turnId, conversationId, tool, input, requesterId, channel, rule, digest } = call;
  const kind = from === "unknown" ? "call.resolved" : "call.finished";
  const details = { tool: digest ? tool : undefined, status: outcome.status };
  tx.audit({ kind, by: { id: requesterId, channel }, conversationId, callId: id, rule, details });
  // The inbox shows how approved calls ended, and lists unknown outcomes.
  if (
    from !== "waiting" ||
    call.runAt ||
    outcome.status === "cancelled" ||
    outcome.status === "denied"
  )
    await notify(tx, "inbox");
  if (from === "running") await takeDeltas(tx, turnId);
  await tx.updateTable("turns").set({ movedAt: now }).where("id", "=", turnId).execute();
  // Its guard speaks for a check, of which there may be hundreds.
  if (call.part === "check") return true;
  const fields = { turnId, callId: id, tool, ...outcome };
  await appendEvent(
    tx,
    conversationId,
    from === "unknown"
      ? { type: "tool.resolved", ...fields }
      : { type: "tool.finished", input, ...fields },
  );
  if (call.deferredFrom)
    await reportDeferred(tx, call, ENDINGS[outcome.status] ?? "has ended", outcome.output);
  return true;
}

const ENDINGS: Partial<Record<OutcomeStatus, string>> = {
  succeeded: "has run, and succeeded",
  failed: "has run, and failed",
  unknown: "may or may not have happened",
};

/** Its errand may be days up the conversation, and its model was told only that it would run. */
export function reportDeferred(
  tx: Tx,
  call: Omit<Call, "id" | "turnId"> & { requesterId: string; channel: Channel },
  ending: string,
  output: string,
): Promise<void> {
  const text = `The call ${nameCall(call)}, which was put off, ${ending}.`;
  const by = { id: call.requesterId, channel: call.channel };
  return addNotice(tx, call.conversationId, by, { text, output });
}

/** Records what a claimed call did, and a long output `whole`. A result that comes after it was given up replaces `unknown`. */
export async function recordOutcome(
  db: Db,
  call: Call,
  { whole, ...outcome }: Outcome & { whole?: string },
): Promise<void> {
  await underLock(db, call.conversationId, async (tx) => {
    const kept = await tx.selectFrom("calls").select("id").where("id", "=", call.id).execute();
    // One that was given up may have been erased since.
    if (kept.length === 0) return;
    if (whole) await storeText(tx, call.conversationId, { callId: call.id }, whole);
    if (await finishCall(tx, call.id, "running", outcome)) return;
    if (outcome.status !== "unknown") await finishCall(tx, call.id, "unknown", outcome);
  });
}

/** Records `unknown` for the turn's running call if its claim has lapsed. True while it still runs. */
async function giveUpRunningCall(tx: Tx, turnId: string, evenIfClaimed: boolean): Promise<boolean> {
  const call = await tx
    .selectFrom("calls")
    .select(["id", "subject", "part", sql<boolean>`claim_expires_at > ${now}`.as("claimed")])
    .where("turnId", "=", turnId)
    .where("status", "=", "running")
    .forNoKeyUpdate()
    .executeTakeFirst();
  if (!call) return false;
  if (call.claimed && !evenIfClaimed) return true;
  const { "tool.output": printed = "" } = await takeDeltas(tx, turnId);
  const { status, output } = interruptedOutcome(call.subject, call.part);
  await finishCall(tx, call.id, "running", { status, output: joinLines(bounded(printed), output) });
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
