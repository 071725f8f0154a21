import { randomUUID } from "node:crypto";
import { sql } from "kysely";
import pg from "pg";
import { Refusal } from "../../core/errors.ts";
import type { Embedding, Hit } from "../../core/knowledge.ts";
import type { Actor } from "../../core/people.ts";
import { type Db, now, secondsFromNow, type Tx } from "../database.ts";
import { changeKnowledge } from "./change.ts";

/** A passage that has failed this often, while the provider took other text, is not sent again. */
export const MAX_REFUSALS = 3;
const RETRY_SECONDS = 15;

export async function installPgvector(db: Db): Promise<void> {
  try {
    await sql`create extension if not exists vector; select binary_quantize('[1]'::vector)`.execute(
      db,
    );
  } catch (error) {
    if (!(error instanceof pg.DatabaseError)) throw error;
    throw new Refusal(
      409,
      "Searching by meaning needs pgvector 0.7 or later. Install it, and have a superuser run CREATE EXTENSION vector in Rove's database.",
    );
  }
}

/** Choosing the same model again keeps its vectors, and tries at once whatever has none. */
export function chooseEmbedding(
  db: Db,
  by: Actor,
  chosen: Omit<Embedding, "id"> | null,
): Promise<void> {
  return changeKnowledge(db, async (tx, old) => {
    const isSame = (["baseUrl", "model", "dimensions"] as const).every(
      (field) => old?.[field] === chosen?.[field],
    );
    await tx
      .updateTable("passageVectors")
      .set({ signs: null, vector: null, refusals: 0 })
      .where(isSame ? sql<boolean>`signs is null` : sql<boolean>`true`)
      .where(sql<boolean>`(signs is not null or refusals > 0)`)
      .execute();
    const embedding =
      chosen && JSON.stringify({ ...chosen, id: old && isSame ? old.id : randomUUID() });
    await tx
      .updateTable("knowledge")
      .set({ embedding, embeddingProblem: null, embeddingDueAt: now })
      .execute();
    tx.audit({
      kind: "settings.knowledge",
      by,
      details: chosen
        ? { change: "chose the embedding model", name: chosen.model, baseUrl: chosen.baseUrl }
        : { change: "turned off searching by meaning" },
    });
  });
}

export type Unembedded = Pick<Hit, "title" | "headings" | "page" | "text"> & {
  id: string;
  refusals: number;
};

/** Those that were never refused come first. Nothing is due while a fault is being waited out. */
export function listUnembedded(db: Db, limit: number): Promise<Unembedded[]> {
  const due = db
    .selectFrom("passageVectors")
    .select(["passageId", "refusals"])
    .where("signs", "is", null)
    .where("refusals", "<", MAX_REFUSALS)
    .where(
      sql<boolean>`(select embedding is not null and embedding_due_at <= ${now} from knowledge)`,
    )
    .orderBy("refusals")
    .orderBy("passageId")
    .limit(limit);
  return db
    .selectFrom(due.as("due"))
    .innerJoin("passages", "passages.id", "passageId")
    .innerJoin("documents", "documents.id", "documentId")
    .select(["passages.id", "refusals", "title", "headings", "page", "text"])
    .orderBy("refusals")
    .execute();
}

/** What a model answered is dropped if another has been chosen since it was asked. */
function whileChosen(
  db: Db,
  asked: Embedding,
  change: (tx: Tx) => Promise<unknown>,
): Promise<void> {
  return changeKnowledge(db, async (tx, embedding) => {
    if (embedding?.id === asked.id) await change(tx);
  });
}

export function saveVectors(
  db: Db,
  embedding: Embedding,
  ids: string[],
  vectors: number[][],
): Promise<void> {
  const texts = vectors.map((vector) => JSON.stringify(vector));
  return whileChosen(db, embedding, async (tx) => {
    await sql`
      update passage_vectors set vector = given.vector::real[], signs = binary_quantize(given.vector)
      from unnest(${ids}::bigint[], ${texts}::vector[]) as given (id, vector)
      where passage_id = given.id and passage_id = any(${ids}::bigint[])`.execute(tx);
    await tx.updateTable("knowledge").set({ embeddingProblem: null }).execute();
  });
}

export function noteRefusal(db: Db, embedding: Embedding, ids: string[]): Promise<void> {
  return whileChosen(db, embedding, (tx) =>
    tx
      .updateTable("passageVectors")
      .set({ refusals: sql`refusals + 1` })
      .where("passageId", "in", ids)
      .execute(),
  );
}

export function postponeEmbedding(db: Db, embedding: Embedding, problem: string): Promise<void> {
  return whileChosen(db, embedding, (tx) =>
    tx
      .updateTable("knowledge")
      .set({ embeddingProblem: problem, embeddingDueAt: secondsFromNow(RETRY_SECONDS) })
      .execute(),
  );
}
