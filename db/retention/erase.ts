import { type RawBuilder, sql } from "kysely";
import type { Db, Tx } from "../database.ts";
import { notify } from "../notifications.ts";
import { eraseRuns } from "../schedules/erase.ts";
import { IS_BUSY, IS_HELD, PLACED } from "./conditions.ts";
import { eraseDrafts } from "./drafts.ts";

const BATCH = { conversations: 500, events: 10_000 };

/** The next few that match, in order of id: so few that nobody waits long for their locks. */
export async function nextBatch(
  db: Db,
  matches: RawBuilder<boolean>,
  after: string | null,
): Promise<string[]> {
  const { rows } = await sql<{ id: string }>`
    select id from (
      select id, sum(events) over (order by id) - events as earlier from (
        select conversations.id, last_seq - erased_seq as events from ${PLACED}
        where ${after ? sql`conversations.id > ${after}` : sql`true`} and ${matches}
        order by conversations.id limit ${BATCH.conversations}
      ) matching
    ) counted where earlier < ${BATCH.events} order by id
  `.execute(db);
  return rows.map(({ id }) => id);
}

/**
 * Locks conversations and gives those that match and are neither held nor busy. All work is begun
 * under that lock, and only a statement that starts once it is held sees all such work.
 */
export async function lockErasable(
  tx: Tx,
  ids: string[],
  matches: RawBuilder<boolean>,
  ifLocked: "skip" | "wait",
): Promise<string[]> {
  const locked = await sql<{ id: string }>`
    select id from conversations where id = any(${ids}) order by id
    for update ${sql.raw(ifLocked === "skip" ? "skip locked" : "")}
  `.execute(tx);
  const { rows } = await sql<{ id: string }>`
    select conversations.id from ${PLACED}
    where conversations.id = any(${locked.rows.map(({ id }) => id)})
      and ${matches} and not ${IS_HELD} and not ${IS_BUSY}
  `.execute(tx);
  return rows.map(({ id }) => id);
}

function deleteAuditContent(ids: string[]): RawBuilder<unknown> {
  return sql`delete from audit_content
    where seq = any(array(select seq from audit where conversation_id = any(${ids})))`;
}

/** Empties locked conversations, and leaves each ready for a new message. Event numbers go on from where they were. */
export async function eraseContent(tx: Tx, ids: string[]): Promise<void> {
  const theirs = sql`conversation_id = any(${ids})`;
  const ofTheirTurns = sql`turn_id = any(array(select id from turns where ${theirs} and not erased))`;
  await eraseDrafts(tx, ids);
  await eraseRuns(tx, ids);
  await run(tx, [
    sql`delete from events where ${theirs}`,
    sql`delete from deltas where ${theirs}`,
    sql`delete from messages where ${ofTheirTurns}`,
    // Their approvals, votes and stored texts go with them.
    sql`delete from calls where ${ofTheirTurns}`,
    // A file uploaded since the last event is for a message that is being written. It lapses in a day.
    sql`delete from attachments where ${theirs} and (turn_id is not null
      or created_at <= (select updated_at from conversations where id = conversation_id))`,
    deleteAuditContent(ids),
    sql`delete from slots where ${theirs}`,
    sql`update conversation_workspaces set folder = null where ${theirs}`,
    sql`update threads set read_up_to = null where ${theirs}`,
    // Without its reason, a turn that failed cannot be resumed.
    sql`update turns set erased = true, reason = null, unavailable = '{}' where ${theirs} and not erased`,
    sql`update conversations set erased_seq = last_seq, erased_at = now(),
        title = '', summary = null, context = null, fitting_size = null, found_tools = '{}'
      where id = any(${ids})`,
  ]);
}

/** Removes locked conversations altogether. */
export async function removeConversations(tx: Tx, ids: string[]): Promise<void> {
  await eraseDrafts(tx, ids);
  await eraseRuns(tx, ids);
  await run(tx, [
    deleteAuditContent(ids),
    sql`delete from conversations where id = any(${ids})`,
    sql`insert into deleted_conversations select unnest(${ids}::uuid[])`,
  ]);
}

async function run(tx: Tx, statements: RawBuilder<unknown>[]): Promise<void> {
  for (const statement of statements) await statement.execute(tx);
}

export const ERASED_TOPIC = "conversation:erased";

/** Has every replica clear its working folders, and every open inbox drop what it shows of them. */
export async function announceErasure(db: Db): Promise<void> {
  await notify(db, ERASED_TOPIC);
  await notify(db, "inbox");
}
