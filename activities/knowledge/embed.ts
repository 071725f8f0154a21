import { z } from "zod";
import type { Embedding, EmbeddingChoice } from "../../core/knowledge.ts";
import type { ModelConnection } from "../../core/models.ts";
import { MODEL_KINDS } from "../../core/models.ts";
import type { Db } from "../../db/database.ts";
import { type Keys, readConnections } from "../../db/models.ts";
import { fetchJson, keyHeader } from "../models/exchange.ts";
import { ModelError } from "../models/model.ts";

/** Text that every working model takes. */
export const PROBE = "This is a connection test.";

/** The limits are pgvector's. One check for all the numbers is many times quicker than a schema for each. */
const Vector = z.custom<number[]>(
  (value) =>
    Array.isArray(value) &&
    value.length > 0 &&
    value.length <= 16_000 &&
    value.every((each) => typeof each === "number" && Math.abs(each) < 1e15),
);

const Answer = z.union([
  z.object({ embeddings: z.array(Vector) }).transform(({ embeddings }) => embeddings),
  z
    .object({ data: z.array(z.object({ index: z.number().default(0), embedding: Vector })) })
    .transform(({ data }) => data.sort((a, b) => a.index - b.index).map((each) => each.embedding)),
]);

/** The profile's address and key, with the embedding model's name. Throws a `ModelError`. */
export async function connectionFor(
  db: Db,
  keys: Keys,
  { profile, model, baseUrl }: EmbeddingChoice & Partial<Embedding>,
): Promise<ModelConnection> {
  const found = (await readConnections(db, keys)).find(({ name }) => name === profile);
  if (!found) throw new ModelError("lasting", `There is no model profile named "${profile}".`);
  const { label, embeddingPath } = MODEL_KINDS[found.kind];
  if (!embeddingPath)
    throw new ModelError("lasting", `${label} has no embedding models. Choose another profile.`);
  // The same name may be another model there, and nobody has agreed to send it the documents.
  if (baseUrl !== undefined && baseUrl !== found.baseUrl)
    throw new ModelError(
      "lasting",
      `The address of the profile "${profile}" has changed. Choose the embedding model again.`,
    );
  return { ...found, model };
}

/** One vector for each text. A fault of the provider, slowness included, is a `ModelError`. */
export async function embed(
  connection: ModelConnection,
  input: string[],
  limits: { timeoutMs: number; dimensions?: number; signal?: AbortSignal },
): Promise<number[][]> {
  const { model, kind } = connection;
  const late = AbortSignal.timeout(limits.timeoutMs);
  const answer = await fetchJson(connection, AbortSignal.any([late, limits.signal ?? late]), {
    headers: keyHeader(connection),
    // No SDK: OpenAI's always names an encoding, which not every compatible server takes.
    send: ({ baseURL, fetch }) =>
      fetch(baseURL.replace(/\/$/, "") + MODEL_KINDS[kind].embeddingPath, {
        method: "POST",
        body: JSON.stringify({ model, input }),
      }),
  }).catch((error: unknown) => {
    if (!late.aborted) throw error;
    const seconds = limits.timeoutMs / 1000;
    throw new ModelError("passing", `"${model}" did not answer within ${seconds} seconds.`);
  });
  const vectors = Answer.safeParse(answer).data;
  if (vectors?.length !== input.length)
    throw new ModelError("lasting", `"${model}" did not answer with a vector for each text.`);
  const dimensions = limits.dimensions ?? vectors[0]?.length;
  if (vectors.some(({ length }) => length !== dimensions))
    throw new ModelError(
      "lasting",
      `The vectors of "${model}" have changed in length. Choose the embedding model again.`,
    );
  return vectors;
}
