import { type Selectable, sql } from "kysely";
import type { Thread } from "../../core/channels.ts";
import type { Db, Tx } from "../database.ts";
import { keyOf } from "./destinations.ts";
import type { ChannelTables } from "./tables.ts";

export type StoredThread = Selectable<ChannelTables["threads"]>;

/** True the first time only. A second delivery of the same event waits here for the first to commit. */
export async function takeReceipt(tx: Tx, connection: string, key: string): Promise<boolean> {
  const added = await tx
    .insertInto("receipts")
    .values({ connection, key })
    .onConflict((conflict) => conflict.doNothing())
    .returning("key")
    .executeTakeFirst();
  return added !== undefined;
}

export async function listReceipts(db: Db, connection: string, keys: string[]): Promise<string[]> {
  const rows = await db
    .selectFrom("receipts")
    .select("key")
    .where("connection", "=", connection)
    .where("key", "=", sql<string>`any(${keys})`)
    .execute();
  return rows.map(({ key }) => key);
}

export function findThread(
  db: Db,
  which: Thread | { conversationId: string },
): Promise<StoredThread | undefined> {
  const key = "thread" in which ? { ...keyOf(which), thread: which.thread } : which;
  return db
    .selectFrom("threads")
    .selectAll()
    .where((eb) => eb.and(key))
    .executeTakeFirst();
}

/** Gives the thread's conversation, which its first message starts. */
export async function openThread(tx: Tx, thread: Thread, startedBy: string): Promise<string> {
  const name = JSON.stringify([keyOf(thread), thread.thread]);
  await sql`select pg_advisory_xact_lock(hashtextextended(${name}, 0))`.execute(tx);
  const known = await findThread(tx, thread);
  if (known) return known.conversationId;
  const { id: conversationId } = await tx
    .insertInto("conversations")
    .values({ followed: true })
    .returning("id")
    .executeTakeFirstOrThrow();
  await tx
    .insertInto("threads")
    .values({ ...thread, conversationId, startedBy })
    .execute();
  return conversationId;
}

export async function setMuted(db: Db, conversationId: string, muted: boolean): Promise<void> {
  await db
    .updateTable("threads")
    .set({ muted })
    .where("conversationId", "=", conversationId)
    .execute();
}
