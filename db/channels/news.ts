/** What a conversation has to tell its channels. */
import { type Selectable, sql } from "kysely";
import type { StoredEvent } from "../../core/events.ts";
import type { Db, Tx } from "../database.ts";
import { toEvent } from "../events.ts";
import { readExpiry } from "../retention/expiry.ts";
import { readOvertaken } from "./overtaken.ts";
import type { ChannelTables } from "./tables.ts";

export type Slot = Selectable<ChannelTables["slots"]>;

/** A turn as it stands now, with all its events. */
export type TurnState = {
  id: string;
  conversationId: string;
  status: "queued" | "running" | "finished";
  errand: boolean;
  events: StoredEvent[];
};

export type News = {
  events: StoredEvent[];
  /** The turns that those events belong to. */
  turns: TurnState[];
  slots: Slot[];
  expiresAt: Date | null;
  /** See `findResumable`. */
  resumable: string | undefined;
  /** See `readOvertaken`. */
  overtaken: StoredEvent[];
};

async function readTurn(db: Db, id: string): Promise<TurnState> {
  const turn = await db
    .selectFrom("turns")
    .select(["id", "conversationId", "status", "errand"])
    .where("id", "=", id)
    .executeTakeFirstOrThrow();
  const rows = await db
    .selectFrom("events")
    .select(["seq", "data", "createdAt"])
    .where("turnId", "=", id)
    .orderBy("seq")
    .execute();
  return { ...turn, events: rows.map(toEvent) };
}

function listSlots(db: Db, conversationId: string): Promise<Slot[]> {
  return db.selectFrom("slots").selectAll().where("conversationId", "=", conversationId).execute();
}

/** The latest approval whose call has run since a person last wrote. */
export async function findResumable(db: Db, conversationId: string): Promise<string | undefined> {
  const { rows } = await sql<{ id: string }>`
    with chat as not materialized (select id, position from turns where conversation_id = ${conversationId} and not errand)
    select approvals.id from chat join calls on calls.turn_id = chat.id join approvals on call_id = calls.id
    where started_at is not null and chat.position >= (
      select max(position) from chat join messages on turn_id = chat.id and step = 0)
    order by approvals.position desc limit 1
  `.execute(db);
  return rows[0]?.id;
}

export async function hasNews(db: Db, conversationId: string): Promise<boolean> {
  const row = await db
    .selectFrom("undeliveredEvents")
    .select("seq")
    .where("conversationId", "=", conversationId)
    .limit(1)
    .executeTakeFirst();
  return row !== undefined;
}

/** Under the conversation's lock, so that the posts made from them commit in their place. */
export async function takeNews(tx: Tx, conversationId: string): Promise<News> {
  const { rows } = await sql<Parameters<typeof toEvent>[0]>`
    with taken as (delete from undelivered_events where conversation_id = ${conversationId} returning *)
    select seq, data, created_at from events join taken using (conversation_id, seq) order by seq
  `.execute(tx);
  // A conversation with no thread is followed only for its requests' sake.
  await sql`
    update conversations set followed = false
    where id = ${conversationId} and not exists (select from threads where conversation_id = ${conversationId})
      and not exists (
      select from turns where conversation_id = ${conversationId} and status = 'running')
  `.execute(tx);
  const events = rows.map(toEvent);
  const turns: TurnState[] = [];
  for (const id of new Set(events.map(({ turnId }) => turnId))) turns.push(await readTurn(tx, id));
  const slots = await listSlots(tx, conversationId);
  const hasEnded = events.some(
    (event) => event.type === "turn.finished" && event.reason !== "answered",
  );
  const resumable = hasEnded ? await findResumable(tx, conversationId) : undefined;
  const overtaken = await readOvertaken(tx, conversationId, events);
  const expiresAt = await readExpiry(tx, conversationId);
  return { events, turns, slots, resumable, overtaken, expiresAt };
}

/** The turn whose model is at work. One that waits for a call has nothing new to show until its next event. */
export async function findThinkingTurn(
  db: Db,
  conversationId: string,
): Promise<string | undefined> {
  const turn = await db
    .selectFrom("turns")
    .select("id")
    .where("conversationId", "=", conversationId)
    .where("status", "=", "running")
    .where("errand", "=", false)
    .where(
      sql<boolean>`not exists (select from calls where turn_id = turns.id and status in ('waiting', 'running'))`,
    )
    .executeTakeFirst();
  return turn?.id;
}

/** `text` is the reply so far. */
export type Progress = { turn: TurnState; text: string; slots: Slot[] };

export async function readProgress(db: Db, turnId: string): Promise<Progress> {
  const turn = await readTurn(db, turnId);
  const deltas = await db
    .selectFrom("deltas")
    .select("data")
    .where("turnId", "=", turnId)
    .orderBy("id")
    .execute();
  const text = deltas.map(({ data }) => (data.type === "text.delta" ? data.text : "")).join("");
  return { turn, text, slots: await listSlots(db, turn.conversationId) };
}
