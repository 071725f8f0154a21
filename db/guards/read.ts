import { type Selectable, sql } from "kysely";
import type { SeenGuard } from "../../core/api/approvals.ts";
import type { Page, Paging } from "../../core/api/route.ts";
import { Refusal } from "../../core/errors.ts";
import { type Guard, type Plan, TROUBLED, UNDER_WAY } from "../../core/guards.ts";
import type { Channel, Person } from "../../core/people.ts";
import type { Subject } from "../../core/policy/judge.ts";
import {
  type ApprovalRow,
  mayStopGuard,
  readRows,
  unlisted,
  visibleTo,
} from "../approvals/read.ts";
import { type Db, now, toPage } from "../database.ts";
import type { Tables } from "../tables.ts";

export type GuardRow = Selectable<Tables["guards"]> & {
  conversationId: string;
  approvalId: string | null;
  requesterId: string;
  requesterName: string;
  requesterIsActive: boolean;
  channel: Channel;
  plan: Plan;
  parts: NonNullable<Subject["parts"]>;
  checks: number;
  checksPassed: number;
  /** Its errand was stopped. */
  stopping: boolean;
  mayStop: boolean;
  unlisted: boolean;
  now: Date;
};

const IS_LISTED = sql<boolean>`(not dismissed and guards.status = any(${[...UNDER_WAY, ...TROUBLED]}))`;

const CHECKS_PASSED = sql<number>`(
  select count(*)::integer from calls checks where checks.turn_id = guards.id and checks.status = 'succeeded')`;

async function readGuardRows(
  db: Db,
  { id, viewer, cursor, limit = 1 }: Partial<Paging> & { id?: string; viewer?: Person | undefined },
): Promise<GuardRow[]> {
  let query = db
    .selectFrom("guards")
    .innerJoin("turns", "turns.id", "guards.id")
    .innerJoin("calls", "calls.id", "guards.callId")
    .innerJoin("people", "people.id", "calls.requesterId")
    .leftJoin("approvals", "approvals.callId", "calls.id")
    .selectAll("guards")
    .select(["calls.conversationId", "requesterId", "calls.channel", "approvals.id as approvalId"])
    .select(["people.name as requesterName", "people.active as requesterIsActive"])
    .select(["turns.steps as checks", CHECKS_PASSED.as("checksPassed"), now.as("now")])
    .select([
      sql<boolean>`turns.stopping or turns.status <> 'running'`.as("stopping"),
      sql<Plan>`calls.input`.as("plan"),
      unlisted.as("unlisted"),
      sql<GuardRow["parts"]>`calls.subject -> 'parts'`.as("parts"),
      (viewer ? mayStopGuard(viewer) : sql<boolean>`false`).as("mayStop"),
    ])
    .where(visibleTo(viewer));
  query = id ? query.where("guards.id", "=", id) : query.where(IS_LISTED);
  if (cursor) query = query.where("guards.position", "<", cursor);
  return query.orderBy("guards.position", "desc").limit(limit).execute();
}

/** Undefined once retention has erased it, or if the viewer may not see it. */
export async function findGuard(
  db: Db,
  id: string,
  viewer?: Person,
): Promise<GuardRow | undefined> {
  return (await readGuardRows(db, { id, viewer }))[0];
}

export async function requireGuard(db: Db, id: string, viewer?: Person): Promise<GuardRow> {
  const row = await findGuard(db, id, viewer);
  if (!row) throw new Refusal(404, "There is no such guarded change.");
  return row;
}

export function toGuard(row: GuardRow): Guard {
  const { id, conversationId, callId, plan, status, standing, checksPassed, dismissed } = row;
  return {
    ...{ id, conversationId, callId, plan, status, standing, checksPassed, dismissed },
    approvalId: row.approvalId ?? undefined,
    requester: { id: row.requesterId, name: row.requesterName },
    unlisted: row.unlisted || undefined,
    startedAt: row.createdAt.toISOString(),
    endsAt: row.endsAt?.toISOString(),
  };
}

export function toSeenGuard(row: GuardRow): SeenGuard {
  return { ...toGuard(row), mayStop: row.mayStop };
}

export async function listGuards(
  db: Db,
  viewer: Person,
  { limit, cursor }: Paging,
): Promise<Page<SeenGuard> & { total: number; troubled: number }> {
  const [rows, counts] = await Promise.all([
    readGuardRows(db, { viewer, cursor, limit: limit + 1 }),
    db
      .selectFrom("guards")
      .innerJoin("calls", "calls.id", "guards.callId")
      .leftJoin("approvals", "approvals.callId", "calls.id")
      .select([
        sql<number>`count(*)::integer`.as("total"),
        sql<number>`(count(*) filter (where guards.status = any(${TROUBLED})))::integer`.as(
          "troubled",
        ),
      ])
      .where(IS_LISTED)
      .where(visibleTo(viewer))
      .executeTakeFirstOrThrow(),
  ]);
  return { ...toPage(rows, limit, toSeenGuard), ...counts };
}

export async function listGuardsUnderWay(db: Db): Promise<string[]> {
  const rows = await db
    .selectFrom("guards")
    .select("id")
    .where("status", "in", UNDER_WAY)
    .where("dismissed", "=", false)
    .execute();
  return rows.map(({ id }) => id);
}

/** The approval that covers all three parts. Undefined if rules allowed them. */
export async function readGuardsApproval(db: Db, id: string): Promise<ApprovalRow | undefined> {
  const { approvalId } = (await findGuard(db, id)) ?? {};
  return approvalId ? (await readRows(db, { id: approvalId }))[0] : undefined;
}

/** The conversation's guards that are under way. */
export function listGuardsOf(
  db: Db,
  conversationId: string,
): Promise<Pick<GuardRow, "id" | "undoTurnId">[]> {
  return db
    .selectFrom("guards")
    .innerJoin("turns", "turns.id", "guards.id")
    .select(["guards.id", "undoTurnId"])
    .where("conversationId", "=", conversationId)
    .where("turns.status", "=", "running")
    .where("guards.status", "in", UNDER_WAY)
    .execute();
}
