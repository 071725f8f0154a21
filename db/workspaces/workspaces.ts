import { Refusal } from "../../core/errors.ts";
import type { Folder } from "../../core/workspace.ts";
import { underLock } from "../conversations.ts";
import type { Db } from "../database.ts";

export type Workspace = { key: string; personId: string; folder: Folder | null };

/** A conversation never changes its workspace, or its history would speak of another folder's files. */
export async function attachWorkspace(
  db: Db,
  conversationId: string,
  key: string,
  folder: Folder,
): Promise<void> {
  const change = { folder: JSON.stringify(folder) };
  await underLock(db, conversationId, (tx) =>
    tx
      .insertInto("conversationWorkspaces")
      .values({ conversationId, key, ...change })
      .onConflict((conflict) =>
        conflict
          .column("conversationId")
          .doUpdateSet(change)
          .where("conversationWorkspaces.key", "=", key),
      )
      .returning("key")
      .executeTakeFirstOrThrow(
        () => new Refusal(409, "This conversation belongs to another workspace."),
      ),
  );
}

export async function findWorkspace(
  db: Db,
  conversationId: string,
): Promise<Workspace | undefined> {
  return db
    .selectFrom("conversationWorkspaces")
    .innerJoin("conversations", "conversations.id", "conversationId")
    .select(["key", "folder", "ownerId as personId"])
    .$narrowType<{ personId: string }>()
    .where("conversationId", "=", conversationId)
    .executeTakeFirst();
}

/** Whole pages of files, by the handles that they are stored under. */
export async function readPages(
  db: Db,
  conversationId: string,
  handles: string[],
): Promise<Map<string, string>> {
  if (handles.length === 0) return new Map();
  const rows = await db
    .selectFrom("storedTexts")
    .select(["handle", "text"])
    .where("conversationId", "=", conversationId)
    .where("handle", "in", handles)
    .execute();
  return new Map(rows.map(({ handle, text }) => [handle, text]));
}
