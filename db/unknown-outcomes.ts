import { type SelectQueryBuilder, sql } from "kysely";
import type { Page, Paging } from "../core/api/route.ts";
import { UNKNOWN_OUTCOME, type UnknownOutcome } from "../core/calls.ts";
import { Refusal } from "../core/errors.ts";
import type { Caller, Person } from "../core/people.ts";
import type { Followup } from "../core/workflows.ts";
import { reportDeferred } from "./calls.ts";
import { underLock } from "./conversations.ts";
import { type Db, toPage } from "./database.ts";
import { appendEvent } from "./events.ts";
import { notify } from "./notifications.ts";
import type { Tables } from "./tables.ts";

/** Members see their own. Admins and approvers see everyone's, without the output. */
function visibleCalls(db: Db, viewer: Person): SelectQueryBuilder<Tables, "calls", object> {
  return db
    .selectFrom("calls")
    .$if(viewer.role === "member", (query) => query.where("requesterId", "=", viewer.id));
}

export async function listUnknownOutcomes(
  db: Db,
  viewer: Person,
  { limit, cursor }: Paging,
): Promise<Page<UnknownOutcome> & { total: number }> {
  const unanswered = visibleCalls(db, viewer)
    .where("status", "=", "unknown")
    .where("happened", "is", null);
  const [rows, { total }] = await Promise.all([
    unanswered
      .innerJoin("people", "people.id", "calls.requesterId")
      .select([
        "calls.id as callId",
        "conversationId",
        "tool",
        "input",
        "serial as position",
        "people.id",
        "people.name",
        // A restore cannot tell whether a call that was waiting has started since.
        sql<Date>`coalesce(started_at, (select created_at from turns where id = turn_id))`.as(
          "startedAt",
        ),
      ])
      .$if(cursor !== undefined, (query) => query.where("serial", "<", cursor ?? ""))
      .orderBy("serial", "desc")
      .limit(limit + 1)
      .execute(),
    unanswered.select(sql<number>`count(*)::integer`.as("total")).executeTakeFirstOrThrow(),
  ]);
  const page = toPage(
    rows,
    limit,
    ({ callId, conversationId, tool, input, id, name, startedAt }) => ({
      ...{ callId, conversationId, tool, input },
      requester: { id, name },
      startedAt: startedAt.toISOString(),
    }),
  );
  return { ...page, total };
}

/** Puts a person's answer in the call's result, where the conversation and the model will read it. */
export async function answerUnknownOutcome(
  db: Db,
  by: Caller,
  callId: string,
  { happened, note }: { happened: boolean; note: string },
): Promise<Followup> {
  const { conversationId } = await visibleCalls(db, by)
    .select("conversationId")
    .where("id", "=", callId)
    .executeTakeFirstOrThrow(() => new Refusal(404, "There is no such call."));
  const answer = `This call was interrupted while it was running. ${by.name} has checked: it ${happened ? "happened" : "did not happen"}.${note && ` Note: ${note}`}`;
  return underLock(db, conversationId, async (tx) => {
    const call = await tx
      .updateTable("calls")
      .set({
        happened,
        output: sql`left(output, -${UNKNOWN_OUTCOME.output.length}::integer) || ${answer}`,
      })
      .where("id", "=", callId)
      .where("status", "=", "unknown")
      .where("happened", "is", null)
      .returning(["turnId", "tool", "rule", "output", "conversationId", "input"])
      .returning(["requesterId", "channel", "deferredFrom", "guardId"])
      .$narrowType<{ output: string }>()
      .executeTakeFirstOrThrow(() => new Refusal(409, "This call's outcome is already known."));
    const { turnId, tool, rule, output, guardId } = call;
    tx.audit({
      kind: "call.resolved",
      by,
      conversationId,
      callId,
      rule,
      details: { tool, happened },
      content: { note: note || undefined },
    });
    const event = {
      turnId,
      callId,
      tool,
      output,
      answer: { happened, by: { id: by.id, name: by.name } },
    };
    await appendEvent(tx, conversationId, { type: "tool.resolved", status: "unknown", ...event });
    await notify(tx, "inbox");
    if (call.deferredFrom)
      await reportDeferred(tx, call, happened ? "has run" : "did not run", answer);
    return guardId ? { job: { kind: "guard", id: guardId } } : {};
  });
}
