import { sql } from "kysely";
import type { TurnRef } from "../core/conversations.ts";
import { type Db, now, secondsFromNow } from "./database.ts";

/** A parked errand needs no turn workflow, so it is left out unless asked for. */
export async function listRunningTurns(db: Db, { parkedToo = false } = {}): Promise<TurnRef[]> {
  return db
    .selectFrom("turns")
    .select(["id as turnId", "conversationId"])
    .where("status", "=", "running")
    .$if(!parkedToo, (query) => query.where("parkedUntil", "is", null))
    .execute();
}

/** Settled approvals of each running turn's latest step, whose workflows may not have heard. */
export async function listSettledApprovals(db: Db): Promise<string[]> {
  const rows = await db
    .selectFrom("turns")
    .innerJoin("calls", (join) =>
      join.onRef("calls.turnId", "=", "turns.id").onRef("calls.step", "=", "turns.steps"),
    )
    .innerJoin("approvals", "approvals.callId", "calls.id")
    .select("approvals.id")
    .where("turns.status", "=", "running")
    .where("approvals.status", "!=", "pending")
    // The workflow of one that has moved to a sleeping call is a child of the turn that it left.
    .where(sql<boolean>`(parked_until is null or exists (
      select from calls origin join turns home on home.id = origin.turn_id
      where origin.id = calls.deferred_from and home.status = 'running'))`)
    .execute();
  return rows.map(({ id }) => id);
}

export async function clearLapsed(db: Db): Promise<void> {
  await db
    .deleteFrom("attachments")
    .where("turnId", "is", null)
    .where("createdAt", "<", secondsFromNow(-86_400))
    .execute();
  await db
    .deleteFrom("modelReports")
    .where("dueAt", "<", secondsFromNow(-90 * 86_400))
    .execute();
  await db
    .deleteFrom("deliveries")
    .where("finishedAt", "<", secondsFromNow(-7 * 86_400))
    .execute();
  await db.deleteFrom("attempts").where("resetsAt", "<", now).execute();
  await db
    .deleteFrom("knownAddresses")
    .where("seenAt", "<", secondsFromNow(-90 * 86_400))
    .execute();
  for (const table of [
    "signIns",
    "deviceSignIns",
    "invitations",
    "verifications",
    "linkCodes",
  ] as const) {
    await db.deleteFrom(table).where("expiresAt", "<", now).execute();
  }
}
