import { sql } from "kysely";
import type { Embedding, Hit } from "../../core/knowledge.ts";
import type { Db } from "../database.ts";
import { GERMAN } from "./passages.ts";

/** How many passages each kind of search hands to the fusion. */
const RANKED = 30;
const WORD_CANDIDATES = 80;
const VECTOR_CANDIDATES = 200;

/**
 * Gives passage ids, best first. A passage scores for each word that it holds, by the word's rarity,
 * and again if the word is in its title or headings. Postgres's own ranking knows nothing of rarity
 * and reads every match, so it only adds how often the words occur, among the best.
 */
export function rankByWords(db: Db, words: string[]): Promise<string[]> {
  return db.transact(async (tx) => {
    // Straight after a bulk load there are no statistics, and the plan must not depend on them.
    await sql`set local enable_seqscan = off; set local jit = off; set local work_mem = '32MB'`.execute(
      tx,
    );
    const { rows } = await sql<{ id: string }>`
      with terms as materialized (
        select distinct on (english) english || quote_literal(
          ${GERMAN} || coalesce((ts_lexize('german_stem', word))[1], word))::tsquery as query
        from unnest(${words}::text[]) word, plainto_tsquery('english', word) english
        where numnode(english) > 0
      ), postings as materialized (
        select query,
          array(select id from passages where words @@ query) as ids,
          array(select id from passages where label_words @@ query) as label_ids
        from terms
      ), weighted as materialized (
        select *, ln(1 + (select sum(passages) from documents)::float8 / cardinality(ids)) as rarity
        from postings where cardinality(ids) > 0
      ), rarities as materialized (
        select query, rarity from weighted
      ), best as (
        select id, sum(score) as score from (
          select unnest(ids) as id, rarity as score from weighted
          union all select unnest(label_ids), 0.6 * rarity from weighted
        ) scores group by id order by score desc, id limit ${WORD_CANDIDATES}
      ), candidates as materialized (
        select id, score, (select words || ''::tsvector from passages where id = best.id) as words
        from best
      )
      select id from candidates
      order by score + (select sum(rarity * ts_rank('{1,1,1,1}', words, query)) from rarities) * 2 desc,
        length(words), id
      limit ${RANKED}`.execute(tx);
    return rows.map(({ id }) => id);
  });
}

/**
 * Gives passage ids, nearest first. Comparing only signs narrows them down, which needs no index to be
 * built and works for vectors of any length; the cosine then orders those that are left.
 */
export async function rankByMeaning(
  db: Db,
  embedding: Embedding,
  vector: number[],
): Promise<string[]> {
  const wanted = sql`${JSON.stringify(vector)}::vector`;
  const { rows } = await sql<{ id: string }>`
    with near as (
      select passage_id, vector from passage_vectors
      where signs is not null and (select embedding ->> 'id' from knowledge) = ${embedding.id}
      order by signs <~> binary_quantize(${wanted}) limit ${VECTOR_CANDIDATES}
    ), measured as materialized (
      select passage_id as id, vector::vector <=> ${wanted} as distance from near
    )
    select id from measured where distance < 1 order by distance, id limit ${RANKED}`.execute(db);
  return rows.map(({ id }) => id);
}

/** In the order given, without any that were removed meanwhile. */
export function readHits(db: Db, ids: string[]): Promise<Hit[]> {
  return db
    .selectFrom("passages")
    .innerJoin("documents", "documents.id", "documentId")
    .select(["documentId", "path", "title", "key", "headings", "page", "text"])
    .where(sql<boolean>`passages.id = any(${ids}::bigint[])`)
    .orderBy(sql`array_position(${ids}::bigint[], passages.id)`)
    .execute();
}
