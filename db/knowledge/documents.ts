import { hash } from "node:crypto";
import { posix } from "node:path";
import { sql } from "kysely";
import type { DocumentFilter, Upload } from "../../core/api/knowledge.ts";
import type { Page } from "../../core/api/route.ts";
import { Refusal } from "../../core/errors.ts";
import type { Document } from "../../core/knowledge.ts";
import { MASK } from "../../core/masking.ts";
import type { Actor } from "../../core/people.ts";
import { plural } from "../../core/text.ts";
import { type Db, now, toPage } from "../database.ts";
import { changeKnowledge } from "./change.ts";

const COLUMNS = [
  ...["id", "path", "title", "status"],
  ...["problem", "passages", "bytes", "updatedAt"],
] as const;

function toDocument(row: Omit<Document, "updatedAt"> & { updatedAt: Date }): Document {
  return { ...row, updatedAt: row.updatedAt.toISOString() };
}

export async function findDocument(db: Db, id: string): Promise<Document | undefined> {
  const row = await db
    .selectFrom("documents")
    .select(COLUMNS)
    .where("id", "=", id)
    .executeTakeFirst();
  return row && toDocument(row);
}

export async function listDocuments(
  db: Db,
  { limit, cursor = "", filter = "", status }: DocumentFilter,
): Promise<Page<Document>> {
  const matching = db
    .selectFrom("documents")
    .select([...COLUMNS, "path as position"])
    .where("path", ">", cursor)
    .where(
      sql<boolean>`strpos(lower(path collate "default" || ' ' || title), lower(${filter})) > 0`,
    )
    .orderBy("path")
    .limit(limit + 1);
  const rows = await (status ? matching.where("status", "=", status) : matching).execute();
  return toPage(rows, limit, toDocument);
}

/** What was masked then may be no secret now. */
async function wasMasked(db: Db, id: string): Promise<boolean> {
  const row = await db
    .selectFrom("passages")
    .innerJoin("documents", "documents.id", "passages.documentId")
    .select("passages.id")
    .where("documentId", "=", id)
    .where(sql<boolean>`strpos(title || headings::text || text, ${MASK}) > 0`)
    .limit(1)
    .executeTakeFirst();
  return row !== undefined;
}

/** Queues a file for reading. The passages of an earlier version stay until then. */
export function saveUpload(
  db: Db,
  by: Actor,
  path: string,
  upload: Buffer,
  mayReplace: boolean,
): Promise<Upload> {
  const digest = hash("sha256", upload);
  return db.transact(async (tx) => {
    // Two first uploads of one path have no row to wait on.
    await sql`select pg_advisory_xact_lock(hashtextextended(${`document ${path}`}, 0))`.execute(tx);
    const old = await tx
      .selectFrom("documents")
      .select(["id", "digest", "status", "passages"])
      .where("path", "=", path)
      .executeTakeFirst();
    if (old?.digest === digest && old.status !== "failed") {
      if (old.status === "waiting" || !(await wasMasked(tx, old.id)))
        return { id: old.id, change: "unchanged" };
    } else if (old && !mayReplace && (old.status !== "failed" || old.passages > 0))
      return { id: old.id, change: "kept" };
    const values = {
      ...{ digest, upload, bytes: upload.length, updatedAt: now },
      ...({ status: "waiting", problem: null, attempts: 0 } as const),
    };
    const { id } = await tx
      .insertInto("documents")
      .values({ ...values, path, title: posix.basename(path) })
      .onConflict((conflict) =>
        conflict.column("path").doUpdateSet({ ...values, upload: sql`excluded.upload` }),
      )
      .returning("id")
      .executeTakeFirstOrThrow();
    const change = old ? "replaced" : "added";
    const details = { change: `${change} the document`, name: path };
    tx.audit({ kind: "settings.knowledge", by, details });
    return { id, change };
  });
}

/** Removes the document at `path` or, if there is none, all below it. Gives their number. */
export function removeDocuments(db: Db, by: Actor, path: string): Promise<number> {
  return changeKnowledge(db, async (tx) => {
    const removal = tx.deleteFrom("documents").returning("id");
    const exact = await removal.where("path", "=", path).execute();
    const { length } =
      exact.length > 0 ? exact : await removal.where("path", "^@", `${path}/`).execute();
    if (length === 0) throw new Refusal(404, `There is no document or folder "${path}".`);
    const what = exact.length > 0 ? "the document" : `${plural(length, "document")} in the folder`;
    const details = { change: `removed ${what}`, name: path };
    tx.audit({ kind: "settings.knowledge", by, details });
    return length;
  });
}

export type Waiting = { id: string; path: string; digest: string; attempts: number };

/** Counts the attempt first, so that a file which ends the process goes to the back, and then fails. */
export async function takeWaiting(db: Db): Promise<(Waiting & { upload: Buffer }) | undefined> {
  const next = db
    .selectFrom("documents")
    .select("id")
    .where("status", "=", sql.lit("waiting"))
    .orderBy("attempts")
    .orderBy("updatedAt")
    .limit(1)
    .forUpdate();
  return db
    .updateTable("documents")
    .set({ attempts: sql`attempts + 1` })
    .where("id", "=", next)
    .returning(["id", "path", "digest", "attempts", "upload"])
    .$narrowType<{ upload: Buffer }>()
    .executeTakeFirst();
}

/** Drops the file's bytes. False if the document was removed or replaced while it was being read. */
export async function settleUpload(
  db: Db,
  { id, digest }: Waiting,
  outcome: Pick<Document, "status" | "problem"> & Partial<Pick<Document, "title" | "passages">>,
): Promise<boolean> {
  const { numUpdatedRows } = await db
    .updateTable("documents")
    .set({ ...outcome, upload: null })
    .where("id", "=", id)
    .where("digest", "=", digest)
    .where("status", "=", "waiting")
    .executeTakeFirstOrThrow();
  return numUpdatedRows > 0;
}
