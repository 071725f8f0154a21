import { type RawBuilder, sql } from "kysely";
import type { Passage } from "../../core/knowledge.ts";
import type { Db } from "../database.ts";
import { changeKnowledge } from "./change.ts";
import { settleUpload, type Waiting } from "./documents.ts";

export type Reading = {
  title: string;
  /** What of the file could not be read. */
  problem: string | null;
  isGerman: boolean;
  /** `words` are the text's, and `label` those of the path, title and headings. */
  passages: (Passage & { words: string; label: string })[];
};

const ROWS_AT_ONCE = 200;

/** German stems are marked, or "server" would find the English "serve". */
export const GERMAN = "de:";

function stems(words: RawBuilder<unknown>, isGerman: boolean): RawBuilder<unknown> {
  const english = sql`to_tsvector('english', ${words})`;
  if (!isGerman) return english;
  return sql`${english} || array_to_tsvector(array(
    select ${GERMAN} || lexeme from unnest(to_tsvector('german', ${words}))))`;
}

/** Swaps the old version for the new in one commit. */
export function saveReading(db: Db, waiting: Waiting, reading: Reading): Promise<void> {
  const { title, problem, passages, isGerman } = reading;
  return changeKnowledge(db, async (tx) => {
    const outcome = { status: "ready", title, problem, passages: passages.length } as const;
    if (!(await settleUpload(tx, waiting, outcome))) return;
    await tx.deleteFrom("passages").where("documentId", "=", waiting.id).execute();
    for (let from = 0; from < passages.length; from += ROWS_AT_ONCE) {
      const rows = passages
        .slice(from, from + ROWS_AT_ONCE)
        .map((passage, index) => ({ ...passage, ordinal: from + index }));
      await sql`
        with added as (
          insert into passages (document_id, ordinal, key, page, headings, text, words, label_words)
          select ${waiting.id}::uuid, ordinal, key, page, headings, text,
            ${stems(sql`label || ' ' || words`, isGerman)}, strip(${stems(sql`label`, isGerman)})
          from json_to_recordset(${JSON.stringify(rows)}) as given (
            ordinal integer, key text, page integer, headings text[], text text, words text, label text)
          returning id
        )
        insert into passage_vectors (passage_id) select id from added`.execute(tx);
    }
  });
}

/** In reading order. */
export function readPassages(
  db: Db,
  documentId: string,
  [from, to] = [0, 2 ** 30],
): Promise<Passage[]> {
  return db
    .selectFrom("passages")
    .select(["key", "headings", "page", "text"])
    .where("documentId", "=", documentId)
    .where("ordinal", ">=", from)
    .where("ordinal", "<=", to)
    .orderBy("ordinal")
    .execute();
}

export async function findOrdinal(
  db: Db,
  documentId: string,
  key: string,
): Promise<number | undefined> {
  const row = await db
    .selectFrom("passages")
    .select("ordinal")
    .where("documentId", "=", documentId)
    .where("key", "=", key)
    .executeTakeFirst();
  return row?.ordinal;
}
