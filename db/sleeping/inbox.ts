import { sql } from "kysely";
import type { Page, Paging } from "../../core/api/route.ts";
import { Refusal } from "../../core/errors.ts";
import type { Caller, Named, Person } from "../../core/people.ts";
import type { SleepingCall } from "../../core/sleeping.ts";
import type { Followup } from "../../core/workflows.ts";
import { announce } from "../approvals/lifecycle.ts";
import { mayRevoke, unlisted, visibleTo } from "../approvals/read.ts";
import { finishCall } from "../calls.ts";
import { underLock } from "../conversations.ts";
import { type Db, toPage } from "../database.ts";
import { stopTurn } from "../turns.ts";

const IS_ASLEEP = sql<boolean>`(calls.status = 'waiting' and calls.run_at is not null)`;

const APPROVERS = sql<Named[]>`to_json(array(
  select json_build_object('id', id, 'name', name) from votes join people on id = person_id
  where approval_id = approvals.id order by votes.created_at))`;

export async function listSleepingCalls(
  db: Db,
  viewer: Person,
  { limit, cursor }: Paging,
): Promise<Page<SleepingCall> & { total: number }> {
  const asleep = db
    .selectFrom("calls")
    .leftJoin("approvals", "approvals.callId", "calls.id")
    .where(IS_ASLEEP)
    .where(visibleTo(viewer));
  const [rows, { total }] = await Promise.all([
    (cursor ? asleep.where("serial", "<", cursor) : asleep)
      .innerJoin("people", "people.id", "calls.requesterId")
      .select(["calls.id as callId", "conversationId", "tool", "input", "rule", "runAt", "runBy"])
      .select(["serial as position", "approvals.id as approvalId", "people.id", "people.name"])
      .select([
        APPROVERS.as("approvers"),
        mayRevoke(viewer).as("mayRevoke"),
        unlisted.as("unlisted"),
      ])
      .$narrowType<{ rule: string; runAt: Date; runBy: Date }>()
      .orderBy("serial", "desc")
      .limit(limit + 1)
      .execute(),
    asleep.select(sql<number>`count(*)::integer`.as("total")).executeTakeFirstOrThrow(),
  ]);
  const page = toPage(rows, limit, ({ id, name, position: _, ...call }) => ({
    ...call,
    requester: { id, name },
    unlisted: call.unlisted || undefined,
    approvalId: call.approvalId ?? undefined,
    runAt: call.runAt.toISOString(),
    runBy: call.runBy.toISOString(),
  }));
  return { ...page, total };
}

/** It takes the lock that the claim takes, so once it has returned the call never runs. */
export async function revokeSleepingCall(
  db: Db,
  by: Caller,
  callId: string,
  reason: string,
): Promise<Followup> {
  const read = (from: Db) =>
    from
      .selectFrom("calls")
      .leftJoin("approvals", "approvals.callId", "calls.id")
      .select(["conversationId", "turnId", "tool", "rule", "approvals.id as approvalId"])
      .select([IS_ASLEEP.as("isAsleep"), mayRevoke(by).as("isAllowed")])
      .where("calls.id", "=", callId)
      .where(visibleTo(by))
      .executeTakeFirstOrThrow(() => new Refusal(404, "There is no such call."));
  const { conversationId } = await read(db);
  return underLock(db, conversationId, async (tx) => {
    const { turnId, tool, rule, approvalId, isAsleep, isAllowed } = await read(tx);
    if (!isAllowed)
      throw new Refusal(
        403,
        "Only its requester, an admin or someone who may decide it can revoke this call.",
      );
    if (!isAsleep)
      throw new Refusal(
        409,
        "This call is not asleep: it has started, ended or been put to people again.",
      );
    tx.audit({
      ...{ kind: "call.revoked", by, conversationId, callId, rule },
      details: { tool },
      content: { reason: reason || undefined },
    });
    const output = `Not run: revoked by ${by.name}.${reason && ` Reason: ${reason}`}`;
    await finishCall(tx, callId, "waiting", { status: "cancelled", output });
    if (approvalId) await announce(tx, approvalId);
    return stopTurn(tx, conversationId, turnId);
  });
}
