/** A sleeping call is the one call of a parked errand, so Stop, deactivation and retention treat it as any other. */
import { randomUUID } from "node:crypto";
import { sql } from "kysely";
import { nameCall } from "../../core/arguments.ts";
import { callId, staleOutcome } from "../../core/calls.ts";
import type { Next } from "../../core/jobs.ts";
import { describeMoment, type Opening } from "../../core/policy/windows.ts";
import { effectOf } from "../../core/sleeping.ts";
import type { Followup } from "../../core/workflows.ts";
import { announce, settleAsStale, updateApproval } from "../approvals/lifecycle.ts";
import { type ApprovalRow, readRow } from "../approvals/read.ts";
import { type Call, finishCall, listOpenCalls } from "../calls.ts";
import { underLock } from "../conversations.ts";
import { type Db, now, secondsFromNow, type Tx } from "../database.ts";
import { appendEvent } from "../events.ts";
import { addErrand } from "../notices.ts";
import { notify } from "../notifications.ts";
import { findTurn } from "../turns.ts";
import type { Request } from "../verdicts.ts";

type Sleeper = Call & Request & { digest: string | null; errand: boolean };

export type Sleep = Opening & { rule: string; timeZone: string | undefined };

const OVERTAKEN = "an earlier call of the same reply was put off, and has not run yet";

/** An errand's call sleeps where it is. A model's ends as `deferred`, and goes on in a new errand with its approval. */
export async function putToSleep(
  tx: Tx,
  call: Sleeper,
  approval: ApprovalRow | undefined,
  sleep: Sleep,
): Promise<Followup> {
  if (call.errand) return fallAsleep(tx, call, approval, sleep);
  const when = describeMoment(sleep.opensAt, sleep.timeZone);
  // A model that takes "later" for "no" would otherwise have the change made once for each try.
  const isCopy = await isAsleepAlready(tx, call, sleep.opensAt);
  const editors = approval?.editors.map(({ name }) => name).join(" and ");
  const edit = editors ? ` ${editors} changed your arguments to those that it now shows.` : "";
  await finishCall(
    tx,
    call.id,
    "waiting",
    isCopy
      ? { status: "cancelled", output: `Not run: the same call is already set to run on ${when}.` }
      : {
          status: "deferred",
          output: `Not run yet. It is set to run on ${when}, and Rove will report the result here. Do not make the call again.${edit}`,
        },
  );
  const wake = await voidLaterCalls(tx, call.turnId);
  if (isCopy) return { wake };
  const moved = await moveToErrand(tx, call, `${nameCall(call)} is set to run on ${when}.`);
  if (approval) await updateApproval(tx, approval.id, { callId: moved.id });
  return { wake, ...(await fallAsleep(tx, moved, approval, sleep)) };
}

/** A schedule's runs know nothing of each other, so every one before the window would leave the same call. */
async function isAsleepAlready(tx: Tx, call: Sleeper, runAt: Date): Promise<boolean> {
  const { conversationId, tool } = call;
  const asleep = await tx
    .selectFrom("calls")
    .select(["tool", "input"])
    .where((eb) => eb.and({ tool, runAt, status: "waiting" }))
    .where(sql<boolean>`(conversation_id = ${conversationId} or exists (
      select from runs own join runs other using (schedule_id)
      where own.conversation_id = ${conversationId} and other.conversation_id = calls.conversation_id))`)
    .execute();
  return asleep.map(effectOf).includes(effectOf(call));
}

/** They may depend on it. Gives the approvals that it has settled. */
async function voidLaterCalls(tx: Tx, turnId: string): Promise<string[]> {
  const settled: string[] = [];
  for (const { callId, approvalId } of await listOpenCalls(tx, turnId)) {
    if (approvalId) {
      await settleAsStale(tx, await readRow(tx, approvalId), OVERTAKEN);
      settled.push(approvalId);
    } else await finishCall(tx, callId, "waiting", staleOutcome(OVERTAKEN));
  }
  return settled;
}

async function moveToErrand(tx: Tx, call: Sleeper, text: string): Promise<Sleeper> {
  const { conversationId, requesterId, channel, tool, digest } = call;
  const turnId = randomUUID();
  const id = callId(turnId, 1, 0);
  await addErrand(
    tx,
    conversationId,
    { id: requesterId, channel },
    { text, path: "/approvals" },
    {
      id: turnId,
      status: "running",
      steps: 1,
      job: JSON.stringify({ kind: "sleeper", id: turnId }),
    },
  );
  await tx
    .insertInto("calls")
    .values({
      ...{ id, turnId, conversationId, step: 1, position: 0, requesterId, channel, tool, digest },
      ...{ input: JSON.stringify(call.input), subject: JSON.stringify(call.subject) },
      status: "waiting",
      deferredFrom: call.id,
    })
    .execute();
  return { ...call, id, turnId };
}

async function fallAsleep(
  tx: Tx,
  { id, turnId, conversationId, tool, input, digest, requesterId, channel }: Sleeper,
  approval: ApprovalRow | undefined,
  { opensAt, closesAt, rule }: Sleep,
): Promise<Followup> {
  await tx.updateTable("turns").set({ parkedUntil: opensAt }).where("id", "=", turnId).execute();
  const { deferredFrom } = await tx
    .updateTable("calls")
    .set({ runAt: opensAt, runBy: closesAt, rule })
    .where("id", "=", id)
    .returning("deferredFrom")
    .executeTakeFirstOrThrow();
  const times = { runAt: opensAt.toISOString(), runBy: closesAt.toISOString() };
  tx.audit({
    ...{
      kind: "call.sleeping",
      by: { id: requesterId, channel },
      conversationId,
      callId: id,
      rule,
    },
    details: { tool, ...times, deferredFrom },
    content: { input, digest },
  });
  const event = { turnId, callId: id, tool, input, ...times };
  await appendEvent(tx, conversationId, { type: "tool.sleeping", ...event });
  if (approval) await announce(tx, approval.id);
  else await notify(tx, "inbox");
  return { job: { kind: "sleeper", id: turnId } };
}

/** Once its time has come, the errand is an ordinary one again, and the door has the last word. */
export async function wakeIfDue(db: Db, turnId: string): Promise<Followup & { next: Next }> {
  const ref = await findTurn(db, turnId);
  if (!ref) return { next: "idle" };
  return underLock(db, ref.conversationId, async (tx) => {
    const turn = await tx
      .selectFrom("turns")
      .select(["parkedUntil", now.as("now")])
      .where("id", "=", turnId)
      .where("status", "=", "running")
      .executeTakeFirst();
    if (!turn) return { next: "idle" };
    const waitMs = (turn.parkedUntil ?? turn.now).getTime() - turn.now.getTime();
    if (waitMs > 0) return { next: { waitMs, unlessWoken: true } };
    await tx
      .updateTable("turns")
      .set({ parkedUntil: null, movedAt: now })
      .where("id", "=", turnId)
      .execute();
    return { next: "idle", start: ref };
  });
}

/** Those whose time is near. Should a workflow have been lost, reconcile thus replaces it in good time. */
export async function listDueSleepers(db: Db): Promise<string[]> {
  const rows = await db
    .selectFrom("calls")
    .innerJoin("turns", "turns.id", "calls.turnId")
    .select("turnId")
    .where("calls.status", "=", "waiting")
    .where("runAt", "is not", null)
    .where("parkedUntil", "<", secondsFromNow(90))
    .execute();
  return rows.map(({ turnId }) => turnId);
}
