import { sql } from "kysely";
import type { TurnRef } from "../core/conversations.ts";
import { Refusal } from "../core/errors.ts";
import type { TurnTimes } from "../core/timeline.ts";
import type { Db } from "./database.ts";

/** When a finished turn and its parts began and ended, in epoch milliseconds. It holds no text. */
export type Timeline = {
  turnId: string;
  conversationId: string;
  channel: string;
  reason: string;
  steps: number;
  inputTokens: number;
  outputTokens: number;
  startMs: number;
  endMs: number;
  waits: { approvalId: string; callId: string; status: string; startMs: number; endMs: number }[];
  /** The calls that were started. Only those have a tool whose name is not the model's own text. */
  runs: { callId: string; tool: string; status: string; startMs: number; endMs: number }[];
};

const ms = (moment: string): unknown => sql.raw(`extract(epoch from ${moment})::float8 * 1000`);

/** Leaves out a turn that is unfinished, or that has been erased or deleted since. */
export async function readTimelines(db: Db, turnIds: string[]): Promise<Timeline[]> {
  const { rows } = await sql<Timeline>`
    select id as turn_id, conversation_id, channel, reason, steps,
      input_tokens::float8, output_tokens::float8,
      ${ms("greatest(created_at, (select max(run_at) from calls where turn_id = turns.id and started_at is not null))")} as start_ms,
      (select ${ms("max(created_at)")} from (select created_at from events where turn_id = turns.id offset 0) own) as end_ms,
      array(
        select json_build_object('approvalId', approvals.id, 'callId', call_id, 'status', approvals.status,
          'startMs', ${ms("approvals.created_at")}, 'endMs', ${ms("settled_at")})
        from calls join approvals on call_id = calls.id where turn_id = turns.id and settled_at is not null
      ) as waits,
      array(
        select json_build_object('callId', id, 'tool', tool, 'status', status,
          'startMs', ${ms("started_at")}, 'endMs', ${ms("ended.at")})
        from calls, lateral (
          select min(at) as at from audit where call_id = calls.id and kind = 'call.finished') ended
        where turn_id = turns.id and started_at is not null and ended.at is not null
      ) as runs
    from turns where id = any(${turnIds}::uuid[]) and status = 'finished' and not erased
  `.execute(db);
  return rows;
}

/** Of any turn that has not been erased, finished or not. Only the audit log says when a call ended. */
export async function readTurnTimes(
  db: Db,
  { turnId, conversationId }: TurnRef,
): Promise<TurnTimes> {
  const endOf = (turn: string): unknown => sql`case when ${sql.ref(`${turn}.status`)} = 'finished'
    then (select ${ms("max(created_at)")} from (
      select created_at from events where turn_id = ${sql.ref(`${turn}.id`)} and data ->> 'type' = 'turn.finished' offset 0) own)
    else ${ms("now()")} end`;
  const { rows } = await sql<TurnTimes>`
    select ${ms("created_at")} as accepted_ms, coalesce(${endOf("turns")}, ${ms("created_at")}) as end_ms,
      status = 'finished' as finished, not errand and status <> 'queued' as asks_model,
      reason in ('cancelled', 'limit') is true as cut_short,
      (select ${endOf("earlier")} from turns earlier
        where not turns.errand and not errand and conversation_id = turns.conversation_id and position < turns.position
        order by position desc limit 1) as unblocked_ms,
      array(
        select json_build_object('id', calls.id, 'hasApproval', approvals.id is not null or settled is not null,
          'requestedMs', ${ms("requested")}, 'settledMs', ${ms("settled")},
          'startedMs', ${ms("started_at")}, 'finishedMs', ${ms("ended")})
        from calls left join approvals on call_id = calls.id, lateral (
          select min(at) as requested, min(at) filter (where kind = 'approval.settled') as settled,
            min(at) filter (where kind = 'call.finished') as ended
          from audit where call_id = calls.id) entries
        where turn_id = turns.id order by step, calls.position
      ) as calls
    from turns where id = ${turnId} and conversation_id = ${conversationId} and not erased
  `.execute(db);
  if (!rows[0]) throw new Refusal(404, "This conversation has no such turn.");
  return rows[0];
}
