import { sql } from "kysely";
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

export type Gauges = { runningTurns: number; stuckTurns: number; pendingApprovals: number };

/** Longer than any retry's wait plus a round of reconcile. */
const STUCK_SECONDS = 120;

/** A turn is stuck when nothing has moved in it for a while and it waits for no person. */
export async function readGauges(db: Db): Promise<Gauges> {
  const since = secondsFromNow(-STUCK_SECONDS);
  const busy = sql`
    select from calls left join approvals on approvals.call_id = calls.id
    where calls.turn_id = turns.id and calls.status in ('waiting', 'running')
      and (calls.claim_expires_at > ${since} or coalesce(approvals.settled_at, approvals.expires_at) > ${since})
  `;
  return db
    .selectFrom("turns")
    .select([
      sql<number>`count(*)::integer`.as("runningTurns"),
      sql<number>`(count(*) filter (where moved_at < ${since} and not exists (${busy})))::integer`.as(
        "stuckTurns",
      ),
      sql<number>`(select count(*)::integer from approvals where status = 'pending')`.as(
        "pendingApprovals",
      ),
    ])
    .where("status", "=", "running")
    .executeTakeFirstOrThrow();
}
