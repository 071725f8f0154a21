import { sql } from "kysely";
import type { Db } from "./database.ts";

export async function readCatalogVersion(db: Db): Promise<string> {
  return (await db.selectFrom("catalog").select("version").executeTakeFirstOrThrow()).version;
}

/** More than a model is ever offered at once. */
const MAX_FOUND_TOOLS = 40;

/** Puts tools first among those that the conversation's model has found by searching. */
export async function noteFoundTools(
  db: Db,
  conversationId: string,
  names: string[],
): Promise<void> {
  const earlier = sql`array(select name from unnest(found_tools) name where name <> all(${names}))`;
  await db
    .updateTable("conversations")
    .set({ foundTools: sql`(${names}::text[] || ${earlier})[:${MAX_FOUND_TOOLS}]` })
    .where("id", "=", conversationId)
    .execute();
}
