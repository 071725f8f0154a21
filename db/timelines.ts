import { sql } from "kysely";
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
