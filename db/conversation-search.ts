import { type RawBuilder, sql } from "kysely";
import type { Page, Paging } from "../core/api/route.ts";
import { type SearchHit, searchTerms } from "../core/conversations.ts";
import { type Db, type Tx, toPage } from "./database.ts";

/** Words in more messages than this are found sooner by reading the newest ones than by the index. */
const RARE = 3000;
const SNIPPET = { before: 40, length: 200 };

type Row = Omit<SearchHit, "updatedAt" | "match"> & {
  position: string;
  updatedAt: Date;
  match: SearchHit["match"] | null;
};

function holdsAll(column: RawBuilder<unknown>, terms: string[]): RawBuilder<unknown> {
  const each = terms.map((term) => sql`strpos(lower(${column}), lower(${term})) > 0`);
  return sql`(${sql.join(each, sql` and `)})`;
}

/** Asks for each word's start. Null if the text has no word, and so matches no message. */
async function toQuery(db: Db, text: string): Promise<string | null> {
  const { rows } = await sql<{ query: string | null }>`
    select string_agg(quote_literal(word) || ':*', ' & ') as query
    from unnest(tsvector_to_array(search_words(${text}))) word`.execute(db);
  return rows[0]?.query ?? null;
}

/** The turns, anyone's, that match. Undefined if there are too many to list. */
async function findRareTurns(
  tx: Tx,
  query: string | null,
  terms: string[],
): Promise<string[] | undefined> {
  const { rows } = await sql<{ turnId: string }>`
    select turn_id from messages where search_words(text) @@ ${query}::tsquery and ${holdsAll(sql`text`, terms)}
    limit ${RARE + 1}`.execute(tx);
  return rows.length > RARE ? undefined : rows.map(({ turnId }) => turnId);
}

/**
 * The owner's conversations, the latest written to first, that have every term in their title or in
 * one message. It reads the rows themselves, so what has been erased cannot be found.
 */
export function searchConversations(
  db: Db,
  ownerId: string,
  { text, limit, cursor }: Paging & { text: string },
): Promise<Page<SearchHit>> {
  const terms = searchTerms(text);
  const inTitle = holdsAll(sql`title`, terms);
  return db.transact(async (tx) => {
    // The index has no statistics, so the plan must not depend on them.
    await sql`set local enable_seqscan = off; set local jit = off; set local work_mem = '32MB';
      set local plan_cache_mode = force_custom_plan`.execute(tx);
    const query = await toQuery(tx, text);
    const rare = await findRareTurns(tx, query, terms);
    const isCandidate = rare
      ? sql`id in (select conversation_id from turns where id = any(${rare}::uuid[]))`
      : sql`true`;
    // Each `offset 0` keeps its order, so that reading stops as soon as the page is full.
    const { rows } = await sql<Row>`
      select id, title, archived, updated_at, position, match from (
        select id, title, archived, updated_at, position, ${inTitle} as in_title, ${isCandidate} as is_candidate
        from conversations
        where owner_id = ${ownerId} and ${cursor ? sql`position < ${cursor}` : sql`true`}
          and (${inTitle} or ${isCandidate})
        order by position desc offset 0
      ) own left join lateral (
        select json_build_object('turnId', turn.id, 'role', role, 'snippet', concat(
          case when start > 1 then '…' end, substr(text, start, ${SNIPPET.length}),
          case when length(text) >= start + ${SNIPPET.length} then '…' end)) as match
        from (
          select id from turns where is_candidate and conversation_id = own.id and not errand
          order by position desc offset 0
        ) turn, lateral (
          select role, text, greatest(1, strpos(lower(text), lower(${terms[0]})) - ${SNIPPET.before}) as start
          from messages
          where turn_id = turn.id and case when ${rare ? sql`turn_id = any(${rare}::uuid[])` : sql`true`}
            and ${holdsAll(sql`text`, terms)} then search_words(text) @@ ${query}::tsquery end
          order by step desc limit 1
        ) message limit 1
      ) found on true
      where in_title or match is not null order by position desc limit ${limit + 1}
    `.execute(tx);
    return toPage(rows, limit, ({ id, title, archived, updatedAt, match }) => ({
      ...{ id, title, archived, updatedAt: updatedAt.toISOString() },
      ...(match && { match }),
    }));
  });
}
