import { sql } from "kysely";
import type { Db } from "../database.ts";

const FOLDER_NAME = /^([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?:\.(\d{1,9}))?$/;

/**
 * Each erasure gives a conversation's working folder a new name. So a new turn never sees the old
 * files, on any replica, and the old folder can be removed at any time.
 */
export async function readFolderName(db: Db, conversationId: string): Promise<string> {
  const { erasedSeq } = await db
    .selectFrom("conversations")
    .select("erasedSeq")
    .where("id", "=", conversationId)
    .executeTakeFirstOrThrow();
  return erasedSeq === 0 ? conversationId : `${conversationId}.${erasedSeq}`;
}

/** Those of these names that belong to content that has been erased. */
export async function findErasedFolders(db: Db, names: string[]): Promise<string[]> {
  const folders = names.flatMap((name) => {
    const [, id, seq = "0"] = FOLDER_NAME.exec(name) ?? [];
    return id ? [{ name, id, seq: Number(seq) }] : [];
  });
  if (folders.length === 0) return [];
  const { rows } = await sql<{ name: string }>`
    select name from json_to_recordset(${JSON.stringify(folders)}) as folder (name text, id uuid, seq integer)
    where seq < (select erased_seq from conversations where id = folder.id)
      or (select true from deleted_conversations where id = folder.id)
  `.execute(db);
  return rows.map(({ name }) => name);
}
