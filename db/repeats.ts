/** Whether a request has been accepted before, so that sending it again starts nothing. */
import type { Db } from "./database.ts";

export async function hasMessage(
  db: Db,
  authorId: string,
  conversationId: string,
  requestId: string,
): Promise<boolean> {
  const turn = await db
    .selectFrom("turns")
    .select("id")
    .where((row) => row.and({ authorId, conversationId, requestId }))
    .executeTakeFirst();
  return turn !== undefined;
}

export async function hasResume(db: Db, personId: string, id: string): Promise<boolean> {
  const resume = await db
    .selectFrom("resumes")
    .select("id")
    .where((row) => row.and({ personId, id }))
    .executeTakeFirst();
  return resume !== undefined;
}
