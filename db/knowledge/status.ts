import { sql } from "kysely";
import type { Embedding, KnowledgeStatus } from "../../core/knowledge.ts";
import type { Db } from "../database.ts";
import { listUnembedded, MAX_REFUSALS } from "./vectors.ts";

export function readKnowledge(
  db: Db,
): Promise<{ hasPassages: boolean; embedding: Embedding | null }> {
  return db.selectFrom("knowledge").select(["hasPassages", "embedding"]).executeTakeFirstOrThrow();
}

export async function isIndexingDue(db: Db): Promise<boolean> {
  const waiting = db.selectFrom("documents").select("id").where("status", "=", "waiting").limit(1);
  return (await waiting.execute()).length > 0 || (await listUnembedded(db, 1)).length > 0;
}

export async function readStatus(db: Db): Promise<KnowledgeStatus> {
  const unembedded = sql`select count(*)::integer from passage_vectors where signs is null`;
  const { embedding, embeddingProblem, waiting, refused, ...rest } = await db
    .selectFrom("knowledge")
    .select([
      "embedding",
      "embeddingProblem",
      sql<KnowledgeStatus["documents"]>`(select json_build_object(
        'waiting', count(*) filter (where status = 'waiting'),
        'ready', count(*) filter (where status = 'ready'),
        'failed', count(*) filter (where status = 'failed')) from documents)`.as("documents"),
      sql<number>`(select coalesce(sum(passages), 0)::integer from documents)`.as("passages"),
      sql<number>`(${unembedded} and refusals < ${MAX_REFUSALS})`.as("waiting"),
      sql<number>`(${unembedded} and refusals >= ${MAX_REFUSALS})`.as("refused"),
      sql<boolean>`exists (select from pg_available_extensions where name = 'vector')`.as(
        "hasPgvector",
      ),
    ])
    .executeTakeFirstOrThrow();
  const problem = waiting > 0 ? embeddingProblem : null;
  return { ...rest, embedding: embedding && { ...embedding, waiting, refused, problem } };
}
