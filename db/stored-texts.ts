import { fingerprint } from "./crypto.ts";
import type { Db } from "./database.ts";

/** Keeps a long output or an attached file whole, under a handle short enough for a model to copy. */
export async function storeText(
  db: Db,
  conversationId: string,
  source: { callId: string } | { attachmentId: string },
  text: string,
): Promise<void> {
  const handle = fingerprint(Object.values(source).join()).slice(0, 10);
  await db
    .insertInto("storedTexts")
    .values({ conversationId, handle, ...source, length: text.length, text })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** The window of the model that a call came from, if it is known. */
export async function readCallersWindow(db: Db, callId: string): Promise<number | null> {
  const row = await db
    .selectFrom("calls")
    .innerJoin("turns", "turns.id", "calls.turnId")
    .select("windowTokens")
    .where("calls.id", "=", callId)
    .executeTakeFirst();
  return row?.windowTokens ?? null;
}

/** A handle opens nothing outside its own conversation. */
export async function readStoredText(
  db: Db,
  conversationId: string,
  handle: string,
): Promise<string | undefined> {
  const row = await db
    .selectFrom("storedTexts")
    .select("text")
    .where("conversationId", "=", conversationId)
    .where("handle", "=", handle)
    .executeTakeFirst();
  return row?.text;
}
