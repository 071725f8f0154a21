import { type RawBuilder, type Selectable, sql } from "kysely";
import type { Page, Paging } from "../core/api/route.ts";
import type { Conversation } from "../core/conversations.ts";
import { Refusal } from "../core/errors.ts";
import { type Db, type Tx, toPage } from "./database.ts";
import type { Tables } from "./tables.ts";

function toConversation(row: Selectable<Tables["conversations"]>): Conversation {
  const { id, title, model, archived, lastSeq } = row;
  const times = { createdAt: row.createdAt.toISOString(), updatedAt: row.updatedAt.toISOString() };
  const context = row.context && {
    usedTokens: row.context.usedTokens,
    windowTokens: row.context.windowTokens,
  };
  return { id, title, model, context, archived, lastSeq, ...times };
}

/**
 * Every change to a conversation's turns, calls, approvals and events happens under its row lock,
 * taken first. That gives each race one winner, and events their order.
 */
export function underLock<T>(
  db: Db,
  conversationId: string,
  change: (tx: Tx) => Promise<T>,
): Promise<T> {
  return db.transact(async (tx) => {
    await tx
      .selectFrom("conversations")
      .select("id")
      .where("id", "=", conversationId)
      .forNoKeyUpdate()
      .execute();
    return change(tx);
  });
}

export async function createConversation(
  db: Db,
  ownerId: string,
  model: string | undefined,
): Promise<Conversation> {
  return toConversation(
    await db
      .insertInto("conversations")
      .values({ ownerId, model })
      .returningAll()
      .executeTakeFirstOrThrow(),
  );
}

/** Someone else's conversation looks just like one that does not exist. */
export async function requireConversation(
  db: Db,
  ownerId: string,
  id: string,
): Promise<Conversation> {
  const row = await db
    .selectFrom("conversations")
    .selectAll()
    .where("id", "=", id)
    .where("ownerId", "=", ownerId)
    .executeTakeFirstOrThrow(() => new Refusal(404, "You have no such conversation."));
  return toConversation(row);
}

export async function listConversations(
  db: Db,
  ownerId: string,
  { archived, limit, cursor }: Paging & { archived: boolean },
): Promise<Page<Conversation>> {
  let query = db
    .selectFrom("conversations")
    .selectAll()
    .where("ownerId", "=", ownerId)
    .where("archived", "=", archived);
  if (cursor) query = query.where("position", "<", cursor);
  return toPage(
    await query
      .orderBy("position", "desc")
      .limit(limit + 1)
      .execute(),
    limit,
    toConversation,
  );
}

export async function setArchived(db: Db, id: string, archived: boolean): Promise<Conversation> {
  return toConversation(
    await db
      .updateTable("conversations")
      .set({ archived })
      .where("id", "=", id)
      .returningAll()
      .executeTakeFirstOrThrow(),
  );
}

/** Another model counts tokens differently and has another window, so what was learned is dropped. */
export async function switchModel(db: Db, id: string, model: string): Promise<Conversation> {
  const unlessSwitched = <T>(column: string): RawBuilder<T> =>
    sql`case when model = ${model} then ${sql.ref(column)} end`;
  return toConversation(
    await db
      .updateTable("conversations")
      .set({
        model,
        context: unlessSwitched("context"),
        fittingSize: unlessSwitched("fittingSize"),
      })
      .where("id", "=", id)
      .returningAll()
      .executeTakeFirstOrThrow(),
  );
}
