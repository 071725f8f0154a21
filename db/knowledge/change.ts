import { sql } from "kysely";
import type { Embedding } from "../../core/knowledge.ts";
import type { Db, Tx } from "../database.ts";

/** Passages and vectors change one transaction at a time, and each sees which embedding model holds. */
export function changeKnowledge<T>(
  db: Db,
  change: (tx: Tx, embedding: Embedding | null) => Promise<T>,
): Promise<T> {
  return db.transact(async (tx) => {
    const { embedding } = await tx
      .selectFrom("knowledge")
      .select("embedding")
      .forUpdate()
      .executeTakeFirstOrThrow();
    const result = await change(tx, embedding);
    const hasPassages = sql<boolean>`exists (select from documents where passages > 0)`;
    await tx
      .updateTable("knowledge")
      .set({ hasPassages })
      .where("hasPassages", "<>", hasPassages)
      .execute();
    return result;
  });
}
