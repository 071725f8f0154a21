import { sql } from "kysely";
import type { Attachment, FileContent } from "../core/attachments.ts";
import { bounded } from "../core/bounded-text.ts";
import type { TurnRef } from "../core/conversations.ts";
import { Refusal } from "../core/errors.ts";
import type { Image } from "../core/history.ts";
import type { Db, Tx } from "./database.ts";
import { storeText } from "./stored-texts.ts";

const COLUMNS = ["id", "name", "kind", "bytes"] as const;

export async function saveAttachment(
  db: Db,
  conversationId: string,
  { name, data, content }: { name: string; data: Buffer; content: FileContent },
): Promise<Attachment> {
  const stored =
    content.kind === "image"
      ? { mediaType: content.mediaType, data }
      : { ends: bounded(content.text) };
  return db.transact(async (tx) => {
    const attachment = await tx
      .insertInto("attachments")
      .values({ conversationId, name, kind: content.kind, bytes: data.length, ...stored })
      .returning(COLUMNS)
      .executeTakeFirstOrThrow();
    if (content.kind === "text")
      await storeText(tx, conversationId, { attachmentId: attachment.id }, content.text);
    return attachment;
  });
}

/** Gives uploaded files to a message, in the order named. Each belongs to one message only. */
export async function attach(
  tx: Tx,
  { turnId, conversationId }: TurnRef,
  ids: string[],
): Promise<Attachment[]> {
  const attached: Attachment[] = [];
  for (const [position, id] of ids.entries()) {
    const missing = (): Refusal =>
      new Refusal(400, `attachments: This conversation has no unsent file ${id}. Upload it again.`);
    attached.push(
      await tx
        .updateTable("attachments")
        .set({ turnId, position })
        .where("id", "=", id)
        .where("conversationId", "=", conversationId)
        .where("turnId", "is", null)
        .returning(COLUMNS)
        .executeTakeFirstOrThrow(missing),
    );
  }
  return attached;
}

export async function findAttachment(
  db: Db,
  conversationId: string,
  id: string,
): Promise<{ name: string; mediaType: string | null; data: Buffer } | undefined> {
  return db
    .selectFrom("attachments")
    .leftJoin("storedTexts", "storedTexts.attachmentId", "attachments.id")
    .select(["name", "mediaType", sql<Buffer>`coalesce(data, convert_to(text, 'utf8'))`.as("data")])
    .where("attachments.id", "=", id)
    .where("attachments.conversationId", "=", conversationId)
    .executeTakeFirst();
}

export async function readImages(db: Db, ids: string[]): Promise<Map<string, Image>> {
  if (ids.length === 0) return new Map();
  const rows = await db
    .selectFrom("attachments")
    .select(["id", "mediaType", "data"])
    .$narrowType<{ mediaType: Image["mediaType"]; data: Buffer }>()
    .where("id", "in", ids)
    .execute();
  return new Map(
    rows.map(({ id, mediaType, data }) => [id, { mediaType, base64: data.toString("base64") }]),
  );
}

/** Otherwise one image that a provider cannot take would fail every later request too. */
export async function noteRefusedImages(db: Db, ids: string[], provider: string): Promise<void> {
  await db.updateTable("attachments").set({ refusedBy: provider }).where("id", "in", ids).execute();
}
