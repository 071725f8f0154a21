import type { TurnRef } from "../core/conversations.ts";
import { type Db, now, secondsFromNow } from "./database.ts";

export async function listRunningTurns(db: Db): Promise<TurnRef[]> {
  return db
    .selectFrom("turns")
    .select(["id as turnId", "conversationId"])
    .where("status", "=", "running")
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
