import { sql } from "kysely";
import type { StoredEvent } from "../../core/events.ts";
import type { Db } from "../database.ts";
import { toEvent } from "../events.ts";

/** The endings that these events leave past resuming: of a turn that failed or paused, and now has another after it. */
export async function readOvertaken(
  db: Db,
  conversationId: string,
  events: StoredEvent[],
): Promise<StoredEvent[]> {
  const turnIds = (matches: (event: StoredEvent) => boolean): string[] =>
    events.filter(matches).map(({ turnId }) => turnId);
  const ended = turnIds((event) => event.type === "turn.finished" && event.reason !== "answered");
  const begun = turnIds(
    (event) =>
      event.type === "turn.resumed" ||
      (event.type === "message.added" && event.message.role === "user"),
  );
  if (ended.length + begun.length === 0) return [];
  const { rows } = await sql<Parameters<typeof toEvent>[0]>`
    with chat as (
      select id, reason, lead(id) over (order by position) as next_id
      from turns where conversation_id = ${conversationId} and not errand)
    select seq, data, created_at from chat join events on turn_id = chat.id
    where reason in ('failed', 'limit') and next_id is not null
      and (chat.id = any(${ended}) or next_id = any(${begun}))
  `.execute(db);
  return rows.map(toEvent).filter(({ type }) => type === "turn.finished");
}
