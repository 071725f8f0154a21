import { type RawBuilder, type Selectable, sql } from "kysely";
import type { Page, Paging } from "../core/api/route.ts";
import type { Conversation } from "../core/conversations.ts";
import { Refusal } from "../core/errors.ts";
import type { LoggedEvent, StoredEvent } from "../core/events.ts";
import { type Db, type Tx, toPage } from "./database.ts";
import { toEvent } from "./events.ts";
import { afterDays, HAS_CONTENT, IS_HELD_ITSELF } from "./retention/conditions.ts";
import type { Tables } from "./tables.ts";

/** Named, since a statement with `*` is never prepared. */
const STORED = [
  "id",
  "position",
  "title",
  "model",
  "context",
  "archived",
  "lastSeq",
  "erasedSeq",
  "createdAt",
  "updatedAt",
  "erasedAt",
] as const;

type Row = Pick<Selectable<Tables["conversations"]>, (typeof STORED)[number]> & {
  expiresAt: Date;
  held: boolean;
};

/** These conversations have owners, so the private period is theirs. */
const COLUMNS = [
  ...STORED,
  afterDays(sql`updated_at`, sql`select private_days from retention`).as("expiresAt"),
  IS_HELD_ITSELF.as("held"),
] as const;

function noSuchConversation(): Refusal {
  return new Refusal(404, "You have no such conversation.");
}

function toConversation(row: Row): Conversation {
  const { id, title, model, archived, lastSeq, erasedSeq, held } = row;
  const times = {
    createdAt: row.createdAt.toISOString(),
    updatedAt: row.updatedAt.toISOString(),
    expiresAt: held || lastSeq === erasedSeq ? null : row.expiresAt.toISOString(),
    erasedAt: row.erasedAt?.toISOString() ?? null,
  };
  const context = row.context && {
    usedTokens: row.context.usedTokens,
    windowTokens: row.context.windowTokens,
  };
  return { id, title, model, context, archived, lastSeq, erasedSeq, held, ...times };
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
    const found = await tx
      .selectFrom("conversations")
      .select("id")
      .where("id", "=", conversationId)
      .forNoKeyUpdate()
      .executeTakeFirst();
    if (found) return change(tx);
    // It was deleted while this waited. A late writer finds nothing to do, and anyone else is told why.
    return change(tx).catch(() => {
      throw noSuchConversation();
    });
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
      .returning(COLUMNS)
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
    .select(COLUMNS)
    .where("id", "=", id)
    .where("ownerId", "=", ownerId)
    .executeTakeFirstOrThrow(noSuchConversation);
  return toConversation(row);
}

export async function listConversations(
  db: Db,
  ownerId: string,
  { archived, workspaceKey, limit, cursor }: Paging & { archived: boolean; workspaceKey?: string },
): Promise<Page<Conversation>> {
  let query = db
    .selectFrom("conversations")
    .select(COLUMNS)
    .where("ownerId", "=", ownerId)
    .where("archived", "=", archived);
  if (workspaceKey) {
    const ids = db
      .selectFrom("conversationWorkspaces")
      .select("conversationId")
      .where("key", "=", workspaceKey);
    // An empty one is nothing to go back to.
    query = query.where("id", "in", ids).where(HAS_CONTENT);
  }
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
      .returning(COLUMNS)
      .executeTakeFirstOrThrow(noSuchConversation),
  );
}

/** Retention passes over a conversation with no content, so a title given to one would never expire. */
export async function renameConversation(db: Db, id: string, title: string): Promise<Conversation> {
  return toConversation(
    await db
      .updateTable("conversations")
      .set({ title })
      .where("id", "=", id)
      .where(HAS_CONTENT)
      .returning(COLUMNS)
      .executeTakeFirstOrThrow(
        () => new Refusal(409, "A conversation can be renamed once it has a message."),
      ),
  );
}

const TURNS_AT_ONCE = 50;

/** Each turn's events, from the first turn on, holding only a few in memory. */
export async function* eachTurn(
  db: Db,
  { id, lastSeq }: Conversation,
): AsyncGenerator<StoredEvent[]> {
  for (let after = "0"; ; ) {
    const { rows } = await sql<{
      position: string;
      seq: number;
      data: LoggedEvent;
      createdAt: Date;
    }>`
      select position, event.* from (
        select id, position from turns
        where conversation_id = ${id} and position > ${after}
          and exists (select from events where turn_id = turns.id and seq <= ${lastSeq} offset 0)
        order by position limit ${TURNS_AT_ONCE}
      ) turn, lateral (select seq, data, created_at from events where turn_id = turn.id offset 0) event
      where seq <= ${lastSeq} order by position, seq
    `.execute(db);
    if (rows.length === 0) return;
    for (const [position, events] of Map.groupBy(rows, (row) => row.position)) {
      yield events.map(toEvent);
      after = position;
    }
  }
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
      .returning(COLUMNS)
      .executeTakeFirstOrThrow(noSuchConversation),
  );
}
