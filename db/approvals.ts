import { type RawBuilder, sql } from "kysely";
import type { Page, Paging } from "../core/api/route.ts";
import { type Approval, type ApprovalStatus, refusedOutcome } from "../core/approvals.ts";
import type { Action } from "../core/calls.ts";
import type { TurnRef } from "../core/conversations.ts";
import type { Caller, Person } from "../core/people.ts";
import { finishCall, listOpenCalls } from "./calls.ts";
import { underLock } from "./conversations.ts";
import { type Db, now, secondsFromNow, type Tx, toPage } from "./database.ts";
import { appendEvent } from "./events.ts";
import { notify } from "./notifications.ts";

type Filter = Partial<Paging> & { id?: string; status?: ApprovalStatus; viewer?: Person };

/** Members see their own requests; those who may decide see everyone's. */
function visibleTo(viewer: Person | undefined): RawBuilder<boolean> {
  return viewer?.role === "member" ? sql`approvals.requester_id = ${viewer.id}` : sql`true`;
}

async function readApprovals(
  db: Db,
  { id, status, viewer, cursor, limit = 1 }: Filter,
): Promise<Page<Approval>> {
  let query = db
    .selectFrom("approvals")
    .innerJoin("calls", "calls.id", "approvals.callId")
    .innerJoin("people as requester", "requester.id", "approvals.requesterId")
    .leftJoin("people as decider", "decider.id", "approvals.decidedBy")
    .selectAll("approvals")
    .select(["conversationId", "turnId", "tool", "input"])
    .select(["requester.name as requesterName", "decider.name as deciderName"])
    .where(visibleTo(viewer));
  if (id) query = query.where("approvals.id", "=", id);
  if (status) query = query.where("approvals.status", "=", status);
  if (cursor) query = query.where("approvals.position", "<", cursor);
  const rows = await query
    .orderBy("approvals.position", "desc")
    .limit(limit + 1)
    .execute();
  return toPage(rows, limit, (row): Approval => {
    const { id, conversationId, turnId, callId, tool, input, summary, digest, status } = row;
    const { decidedBy, deciderName, decidedThrough, settledAt } = row;
    return {
      ...{ id, conversationId, turnId, callId, tool, input, summary, digest, status },
      warning: row.warning ?? undefined,
      requester: { id: row.requesterId, name: row.requesterName },
      createdAt: row.createdAt.toISOString(),
      expiresAt: row.expiresAt.toISOString(),
      decision:
        decidedBy && deciderName && decidedThrough && settledAt
          ? {
              by: { id: decidedBy, name: deciderName },
              at: settledAt.toISOString(),
              channel: decidedThrough,
              reason: row.reason ?? undefined,
            }
          : undefined,
    };
  });
}

export async function findApproval(
  db: Db,
  id: string,
  viewer?: Person,
): Promise<Approval | undefined> {
  return (await readApprovals(db, { id, viewer })).items[0];
}

export async function listApprovals(
  db: Db,
  viewer: Person,
  filter: Paging & { status?: ApprovalStatus },
): Promise<Page<Approval> & { pending: number }> {
  const [page, { pending }] = await Promise.all([
    readApprovals(db, { ...filter, viewer }),
    db
      .selectFrom("approvals")
      .select(sql<number>`count(*)::integer`.as("pending"))
      .where("status", "=", "pending")
      .where(visibleTo(viewer))
      .executeTakeFirstOrThrow(),
  ]);
  return { ...page, pending };
}

/** Tells every surface how the approval stands now, and ends its call if that is a no. */
async function announce(tx: Tx, id: string): Promise<Approval> {
  const approval = await findApproval(tx, id);
  if (!approval) throw new Error("An approval vanished under its conversation's lock");
  await appendEvent(tx, approval.conversationId, {
    type: "approval.changed",
    turnId: approval.turnId,
    approval,
  });
  await notify(tx, "inbox");
  const outcome = refusedOutcome(approval);
  if (outcome) await finishCall(tx, approval.callId, "waiting", outcome);
  return approval;
}

export async function requestApproval(
  tx: Tx,
  request: {
    callId: string;
    requesterId: string;
    action: Action;
    digest: string;
    expiresInSeconds: number;
  },
): Promise<void> {
  const { callId, requesterId, digest, action, expiresInSeconds } = request;
  const { summary, warning } = action;
  const { id } = await tx
    .insertInto("approvals")
    .values({
      callId,
      requesterId,
      digest,
      summary,
      warning,
      expiresAt: secondsFromNow(expiresInSeconds),
    })
    .returning("id")
    .executeTakeFirstOrThrow();
  await announce(tx, id);
}

type Settlement =
  | { status: "approved" | "denied"; by: Caller; digest: string; reason: string | undefined }
  | { status: "expired" | "cancelled" };

/** The one update that takes an approval out of `pending`, so any race has one winner. */
async function settle(tx: Tx, id: string, settlement: Settlement): Promise<Approval | undefined> {
  let update = tx
    .updateTable("approvals")
    .set({ status: settlement.status, settledAt: now })
    .where("id", "=", id)
    .where("status", "=", "pending");
  if ("by" in settlement) {
    const { by, digest, reason } = settlement;
    update = update
      .set({ decidedBy: by.id, decidedThrough: by.channel, reason: reason || null })
      .where("digest", "=", digest)
      .where("expiresAt", ">", now);
  }
  if (settlement.status === "expired") update = update.where("expiresAt", "<=", now);
  return (await update.returning("id").executeTakeFirst()) && announce(tx, id);
}

/** Undefined if the approval was settled, changed or (for expiry) not yet due. */
export function settleApproval(
  db: Db,
  approval: Approval,
  settlement: Settlement,
): Promise<Approval | undefined> {
  return underLock(db, approval.conversationId, (tx) => settle(tx, approval.id, settlement));
}

/** Cancels the pending approvals of an ending turn, and gives their ids. */
export async function withdrawApprovals(tx: Tx, { turnId }: TurnRef): Promise<string[]> {
  const withdrawn: string[] = [];
  for (const { approvalId } of await listOpenCalls(tx, turnId)) {
    if (await settle(tx, approvalId, { status: "cancelled" })) withdrawn.push(approvalId);
  }
  return withdrawn;
}

/** Voids an approval whose call has not run and would no longer do what was approved. */
export async function voidApproval(
  db: Db,
  call: { id: string; conversationId: string },
): Promise<void> {
  await underLock(db, call.conversationId, async (tx) => {
    const voided = await tx
      .updateTable("approvals")
      .from("calls")
      .set({ status: "stale" })
      .whereRef("calls.id", "=", "approvals.callId")
      .where("calls.id", "=", call.id)
      .where("calls.status", "=", "waiting")
      .returning("approvals.id")
      .executeTakeFirst();
    if (voided) await announce(tx, voided.id);
  });
}

/** The time left by Postgres's clock, which is the one that expiry uses. */
export async function remainingMs(db: Db, id: string): Promise<number> {
  const row = await db
    .selectFrom("approvals")
    .select(sql<number>`ceil(extract(epoch from expires_at - ${now}) * 1000)::float8`.as("ms"))
    .where("id", "=", id)
    .executeTakeFirstOrThrow();
  return row.ms;
}
