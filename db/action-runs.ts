import { type SelectQueryBuilder, sql } from "kysely";
import type { Page, Paging } from "../core/api/route.ts";
import type { ActionRun } from "../core/plugins/pages.ts";
import { findApproval } from "./approvals/read.ts";
import { type Db, toPage } from "./database.ts";
import type { Tables } from "./tables.ts";

/** An action's errand is the kind that no job waits for. */
function runsOf(db: Db, personId: string): SelectQueryBuilder<Tables, "turns" | "calls", object> {
  return db
    .selectFrom("turns")
    .innerJoin("calls", "calls.turnId", "turns.id")
    .where("authorId", "=", personId)
    .where("errand", "=", true)
    .where("job", "is", null);
}

export async function countWaitingRuns(db: Db, personId: string): Promise<number> {
  const { count } = await runsOf(db, personId)
    .select(sql<number>`count(*)::integer`.as("count"))
    .where("calls.status", "=", "waiting")
    .executeTakeFirstOrThrow();
  return count;
}

export async function listActionRuns(
  db: Db,
  personId: string,
  { limit, cursor }: Paging,
): Promise<Page<ActionRun>> {
  const all = runsOf(db, personId);
  const rows = await (cursor ? all.where("turns.position", "<", cursor) : all)
    .leftJoin("approvals", "approvals.callId", "calls.id")
    .select(["turns.id", "turns.position", "tool", "input", "calls.status", "output"])
    .select("approvals.id as approvalId")
    .orderBy("turns.position", "desc")
    .limit(limit + 1)
    .execute();
  const { items, nextCursor } = toPage(rows, limit, async ({ approvalId, ...run }) => ({
    ...run,
    approval: approvalId ? await findApproval(db, approvalId) : undefined,
  }));
  return { items: await Promise.all(items), nextCursor };
}
