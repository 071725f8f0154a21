import { sql } from "kysely";
import type { Page, Paging } from "../core/api/route.ts";
import type { Conversation } from "../core/conversations.ts";
import type { Delta, LoggedEvent, StoredEvent } from "../core/events.ts";
import { type Db, type Tx, toPage } from "./database.ts";
import { notification } from "./notifications.ts";

type EventRow = { seq: number; data: LoggedEvent; createdAt: Date };

export function toEvent({ seq, data, createdAt }: EventRow): StoredEvent {
  return { ...data, seq, at: createdAt.toISOString() };
}

export async function appendEvent(
  tx: Tx,
  conversationId: string,
  event: LoggedEvent,
): Promise<void> {
  await sql`
    with counted as (
      update conversations set last_seq = last_seq + 1, updated_at = now()
      where id = ${conversationId} returning id, last_seq, followed
    ), added as (
      insert into events (conversation_id, seq, turn_id, data)
      select id, last_seq, ${event.turnId}, ${JSON.stringify(event)} from counted
    ), queued as (
      insert into undelivered_events select id, last_seq from counted where followed
    )
    select ${notification("event", sql`id || ' ' || last_seq`)},
      case when followed then ${notification("delivery", sql`id::text`)} end
    from counted
  `.execute(tx);
}

export async function listEvents(
  db: Db,
  conversationId: string,
  after: number,
  limit: number,
): Promise<StoredEvent[]> {
  const rows = await db
    .selectFrom("events")
    .select(["seq", "data", "createdAt"])
    .where("conversationId", "=", conversationId)
    .where("seq", ">", after)
    .orderBy("seq")
    .limit(limit)
    .execute();
  return rows.map(toEvent);
}

const MAX_PAGE_BYTES = 16 * 2 ** 20;

/**
 * The events of a conversation's newest turns, in a time that does not grow with its length. The
 * first page has every unfinished turn as well, and a stream continues it from `lastSeq`.
 */
export async function listTurnEvents(
  db: Db,
  { id, lastSeq }: Conversation,
  { limit, cursor }: Paging,
): Promise<Page<StoredEvent> & { lastSeq: number }> {
  const all = db
    .selectFrom("turns")
    .select(["id", "position"])
    .where("conversationId", "=", id)
    .where("erased", "=", false);
  const unfinished = cursor ? [] : await all.where("status", "in", ["queued", "running"]).execute();
  const newest = await (cursor ? all.where("position", "<", cursor) : all)
    .select(
      sql<
        string | null
      >`(select sum(octet_length(data::text)) from events where turn_id = turns.id)`.as("bytes"),
    )
    .orderBy("position", "desc")
    .limit(limit + unfinished.length + 1)
    .execute();
  let bytes = 0;
  const fitting = newest.filter((turn) => {
    bytes += Number(turn.bytes);
    return bytes <= MAX_PAGE_BYTES;
  });
  const count = Math.max(Math.min(fitting.length, limit + unfinished.length), unfinished.length, 1);
  const { items: turnIds, nextCursor } = toPage(newest, count, (turn) => turn.id);
  // Lateral, so that the plan uses the index even before the table has statistics.
  const { rows } = await sql<EventRow>`
    select event.* from unnest(${turnIds}::uuid[]) as turn (id),
      lateral (select seq, data, created_at from events where turn_id = turn.id offset 0) event
    where seq <= ${lastSeq} order by seq
  `.execute(db);
  return { items: rows.map(toEvent), nextCursor, lastSeq };
}

export type Cursor = { seq: number; deltaId: string };

const BATCH = 100;

/**
 * What a reader at `cursor` has not seen. It is one snapshot, and a delta is deleted together with
 * the event that supersedes it, so the deltas always come after the events.
 */
export async function readNews(
  db: Db,
  conversationId: string,
  cursor: Cursor,
): Promise<{ events: StoredEvent[]; deltas: Delta[]; cursor: Cursor; more: boolean }> {
  type Row = (EventRow & { id: null }) | { id: string; data: Delta };
  const { rows } = await sql<Row>`
    (select null::bigint as id, seq, data, created_at from events
     where conversation_id = ${conversationId} and seq > ${cursor.seq} order by seq limit ${BATCH})
    union all
    (select id, null, data, null from deltas
     where conversation_id = ${conversationId} and id > ${cursor.deltaId})
    order by seq, id
  `.execute(db);
  const events = rows.filter((row) => row.id === null).map(toEvent);
  const more = events.length === BATCH;
  const deltas = more ? [] : rows.filter((row) => row.id !== null);
  return {
    events,
    deltas: deltas.map(({ data }) => data),
    cursor: { seq: events.at(-1)?.seq ?? cursor.seq, deltaId: deltas.at(-1)?.id ?? cursor.deltaId },
    more,
  };
}
