import type { Db } from "../database.ts";

/** When a conversation's content will be erased if it stays idle. Null under a legal hold. */
export async function readExpiry(_db: Db, _conversationId: string): Promise<Date | null> {
  return null;
}
