/** A guard's three stages. Each begins from the rows, under the conversation's lock, so any is safe to repeat. */
import { type Selectable, sql } from "kysely";
import { nameCall } from "../../core/arguments.ts";
import { callId } from "../../core/calls.ts";
import { describeSeconds, type GuardStatus } from "../../core/guards.ts";
import type { Next } from "../../core/jobs.ts";
import { plural } from "../../core/text.ts";
import type { Followup } from "../../core/workflows.ts";
import { underLock } from "../conversations.ts";
import type { Db, Tx } from "../database.ts";
import { addErrand } from "../notices.ts";
import { readGate } from "../policy.ts";
import type { Tables } from "../tables.ts";
import { findGuard, type GuardRow } from "./read.ts";
import { announceGuard, type Ending, endGuard, report, updateGuard } from "./standing.ts";

export type Step<Due = never> = Followup & { next: Next | Due };

type PartCall = Pick<Selectable<Tables["calls"]>, "status" | "happened" | "rule"> & {
  output: string;
  /** When its outcome was last recorded or answered. */
  settledAt: Date | null;
};

/** How long a person has to say whether a change or an undo happened. */
const ANSWER_SECONDS = 86_400;
/** A check that fails later than this after the period says too little about the change to undo it. */
const OVERDUE_SECONDS = 3600;
/** How soon a check that told nothing is tried again, if the interval is longer. */
const RETRY_SECONDS = 30;

const UNGUARDED = "It was not undone. Check it by hand.";

function after(moment: Date, seconds: number): Date {
  return new Date(moment.getTime() + seconds * 1000);
}

export function readPart(db: Db, id: string): Promise<PartCall | undefined> {
  return db
    .selectFrom("calls")
    .select(["status", "happened", "rule", sql<string>`coalesce(output, '')`.as("output")])
    .select(
      sql<Date | null>`(select max(at) from audit
        where call_id = calls.id and kind in ('call.finished', 'call.resolved'))`.as("settledAt"),
    )
    .where("id", "=", id)
    .executeTakeFirst();
}

async function inStage<Due>(
  db: Db,
  id: string,
  status: GuardStatus,
  step: (tx: Tx, row: GuardRow) => Promise<Step<Due>>,
): Promise<Step<Due>> {
  const found = await findGuard(db, id);
  if (found?.status !== status) return { next: "idle" };
  return underLock(db, found.conversationId, async (tx) => {
    const row = await findGuard(tx, id);
    if (row?.status !== status) return { next: "idle" };
    if (!row.stopping || (await hasUndoBegun(tx, row))) return step(tx, row);
    return end(
      tx,
      row,
      row.requesterIsActive
        ? { status: "stopped", standing: "It was stopped, so nothing more is checked or undone." }
        : { status: "abandoned", standing: `Its requester was deactivated. ${UNGUARDED}` },
    );
  });
}

/** From then on its result is what counts, whatever else is stopped. */
export async function hasUndoBegun(db: Db, { undoTurnId }: GuardRow): Promise<boolean> {
  const undo = undoTurnId ? await readPart(db, callId(undoTurnId, 1, 0)) : undefined;
  return undo !== undefined && undo.status !== "waiting";
}

async function end(tx: Tx, row: GuardRow, ending: Ending): Promise<Step> {
  return { ...(await endGuard(tx, row, ending)), job: undefined, next: "idle" };
}

async function waitUntil(tx: Tx, { id, now }: GuardRow, parkedUntil: Date): Promise<Step> {
  await tx.updateTable("turns").set({ parkedUntil }).where("id", "=", id).execute();
  return {
    next: { waitMs: Math.max(1, parkedUntil.getTime() - now.getTime()), unlessWoken: true },
  };
}

/** The call is in the inbox as an unknown outcome, and nothing follows until a person answers there. */
async function awaitAnswer(
  tx: Tx,
  row: GuardRow,
  { settledAt }: PartCall,
  { standing, otherwise }: { standing: string; otherwise: Ending },
): Promise<Step> {
  const deadline = after(settledAt ?? row.now, ANSWER_SECONDS);
  if (row.now >= deadline) return end(tx, row, otherwise);
  if (row.standing !== standing) await report(tx, row, { status: row.status, standing });
  return waitUntil(tx, row, deadline);
}

/** A part that is let through the door on the strength of its guard: see `authorise`. */
async function addPart(
  tx: Tx,
  row: GuardRow,
  part: "check" | "undo",
  { turnId, step }: { turnId: string; step: number },
): Promise<void> {
  const { id: guardId, conversationId, requesterId, channel } = row;
  const [id, digest, { tool, input }] = [
    callId(turnId, step, 0),
    row.digests[part],
    row.plan[part],
  ];
  await tx
    .insertInto("calls")
    .values({
      ...{ id, turnId, conversationId, step, position: 0, requesterId, channel, tool, digest },
      ...{ input: JSON.stringify(input), subject: JSON.stringify(row.parts[part]) },
      ...{ guardId, part, status: "waiting" },
    })
    .execute();
  tx.audit({
    ...{ kind: "call.requested", by: { id: requesterId, channel }, conversationId, callId: id },
    details: { tool, decision: part, guardId },
    content: { input, digest },
  });
}

/** Only a change that is known to have been made is checked, and so only such a one is ever undone. */
export function awaitChange(db: Db, id: string): Promise<Step> {
  return inStage(db, id, "changing", async (tx, row) => {
    const change = await readPart(tx, row.callId);
    if (!change || change.status === "running")
      return waitUntil(tx, row, after(row.now, OVERDUE_SECONDS));
    const { status, happened, settledAt } = change;
    if (status === "unknown" && happened === null)
      return awaitAnswer(tx, row, change, {
        standing:
          "Its outcome is unknown, so nothing is checked or undone. Say in the inbox whether it happened: if it did, the checks begin.",
        otherwise: {
          status: "abandoned",
          standing: `For a day nobody said whether it happened. ${UNGUARDED}`,
        },
      });
    if (status === "cancelled")
      return end(tx, row, {
        status: "abandoned",
        standing: `It was cut short, and may have been made in part. ${UNGUARDED}`,
      });
    if (status === "unknown" ? !happened : status !== "succeeded") {
      const standing = `It ${status === "unknown" ? "did not happen" : "failed"}, so nothing was checked or undone.`;
      return end(tx, row, { status: "failed", standing });
    }
    const checkedAt = settledAt ?? row.now;
    await updateGuard(tx, row, {
      ...{ status: "checking", checkedAt, endsAt: after(checkedAt, row.plan.periodSeconds) },
      standing: "The change was made, and is being checked.",
    });
    await announceGuard(tx, id);
    return { next: "idle" };
  });
}

/** The change is kept only once a check has passed at or after the period's end. Missed ones are not made up for. */
export function awaitNextCheck(db: Db, id: string): Promise<Step<"due">> {
  return inStage<"due">(db, id, "checking", async (tx, row) => {
    const { now, plan, checks } = row;
    const [checkedAt, endsAt] = [row.checkedAt ?? now, row.endsAt ?? now];
    const last = await readPart(tx, callId(id, checks, 0));
    if (last?.status === "running") return { next: "due" };
    if (last?.status === "failed") {
      await updateGuard(tx, row, { status: "undoing", standing: "A check failed." });
      await announceGuard(tx, id);
      return { next: "idle" };
    }
    if (last?.status === "succeeded" && checkedAt >= endsAt) {
      const standing = `It is kept: ${plural(row.checksPassed, "check")} passed over ${describeSeconds(plan.periodSeconds)}, and none failed.`;
      return end(tx, row, { status: "kept", standing });
    }
    if (last?.status === "stale" || (last?.status === "denied" && last.rule !== "freeze")) {
      const standing = `Its check can no longer run. ${whyNotRun(last)} ${UNGUARDED}`;
      return end(tx, row, { status: "abandoned", standing });
    }
    if (now >= after(endsAt, OVERDUE_SECONDS)) {
      const standing = `Its last check could not be made in time, because Rove was down or frozen. ${UNGUARDED}`;
      return end(tx, row, { status: "abandoned", standing });
    }
    if (last?.status === "waiting") return { next: "due" };

    const retrySeconds = Math.min(plan.intervalSeconds, RETRY_SECONDS);
    const next = after(
      checkedAt,
      !last || last.status === "succeeded" ? plan.intervalSeconds : retrySeconds,
    );
    const dueAt = checkedAt < endsAt && endsAt < next ? endsAt : next;
    if (now < dueAt) return waitUntil(tx, row, dueAt);
    if ((await readGate(tx)).freeze.frozen) return waitUntil(tx, row, after(now, retrySeconds));
    const step = checks + 1;
    await tx
      .updateTable("turns")
      .set({ steps: step, parkedUntil: now })
      .where("id", "=", id)
      .execute();
    await updateGuard(tx, row, { checkedAt: now });
    await addPart(tx, row, "check", { turnId: id, step });
    return { next: "due" };
  });
}

/** The output of a call that did not run is Rove's own words. */
function whyNotRun({ output }: PartCall): string {
  const why = output.replace(/^Not run[.:] | Ask again if it is still needed\.$/g, "");
  return `${why.charAt(0).toUpperCase()}${why.slice(1)}`.replace(/(?<![.!?])$/, ".");
}

/** The undo's call is stored once, and a call is claimed once. */
export function undoIfFailed(db: Db, id: string): Promise<Step> {
  return inStage(db, id, "undoing", async (tx, row) => {
    const undo = row.undoTurnId && (await readPart(tx, callId(row.undoTurnId, 1, 0)));
    if (!undo) return beginUndo(tx, row);
    const { status, happened, output } = undo;
    if (status === "waiting" || status === "running")
      return waitUntil(tx, row, after(row.now, OVERDUE_SECONDS));
    const notUndone = (why: string): Ending => ({
      status: "not-undone",
      standing: `A check failed, and the change may still be in place. ${why} Undo it by hand.`,
    });
    if (status === "unknown" && happened === null)
      return awaitAnswer(tx, row, undo, {
        standing:
          "A check failed, and the outcome of the undo is unknown. It is not run again. Say in the inbox whether it happened.",
        otherwise: notUndone("For a day nobody said whether the undo happened."),
      });
    if (status === "unknown" ? happened : status === "succeeded")
      return end(tx, row, {
        status: "undone",
        standing: "A check failed, so it was undone.",
        output,
      });
    if (status === "unknown") return end(tx, row, notUndone("The undo did not happen."));
    if (status === "failed" || status === "cancelled") {
      const why = status === "failed" ? "The undo failed." : "The undo was stopped.";
      return end(tx, row, { ...notUndone(why), output });
    }
    return end(tx, row, notUndone(`The undo did not run. ${whyNotRun(undo)}`));
  });
}

async function beginUndo(tx: Tx, row: GuardRow): Promise<Step> {
  const { id, conversationId, plan } = row;
  const check = await readPart(tx, callId(id, row.checks, 0));
  const standing = `The check ${nameCall(plan.check)} failed, so the undo is due.`;
  await report(tx, row, { status: "undoing", standing, output: check?.output });
  const turnId = await addErrand(
    tx,
    conversationId,
    { id: row.requesterId, channel: row.channel },
    { text: `Undoing the change ${nameCall(plan.change)}.` },
    { status: "running", steps: 1, job: JSON.stringify({ kind: "guard", id }) },
  );
  await updateGuard(tx, row, { undoTurnId: turnId });
  await addPart(tx, row, "undo", { turnId, step: 1 });
  return { next: "more", start: { turnId, conversationId } };
}
