import { type Json, JsonObject } from "../../core/json.ts";
import { createThread } from "../thread.ts";

/** Without a value, the question is whether the schema can be used at all. */
export type Question = { schema: JsonObject; value?: Json };
export type Answer = { unusable?: string; invalid?: string };

const MAX_SCHEMA_LENGTH = 500_000;
const LIMITS = { cpuMs: 2000, heapMb: 256 };
const TOO_COSTLY = `needs more than ${LIMITS.cpuMs / 1000} seconds or ${LIMITS.heapMb} MB`;

// Two threads, so that no call waits behind the discovery of a thousand tools.
const askOfSchema = createThread<Question, Answer>("./thread", import.meta.url, LIMITS);
const askOfValue = createThread<Question, Answer>("./thread", import.meta.url, LIMITS);

/** Why nothing can be checked against this JSON Schema, which someone else wrote. A whole sentence. */
export async function whyUnusable(schema: JsonObject): Promise<string | undefined> {
  if (!JsonObject.safeParse(schema).success)
    return "The schema must be an object, nested at most 64 levels deep.";
  if (JSON.stringify(schema).length > MAX_SCHEMA_LENGTH)
    return `The schema passes the limit of ${MAX_SCHEMA_LENGTH.toLocaleString("en")} characters.`;
  const answer = await askOfSchema({ schema });
  return answer ? answer.unusable : `The schema ${TOO_COSTLY} to check.`;
}

/**
 * Names each field of the value that is wrong, as in `labels.0: must be string`. What could not be
 * checked counts as invalid. Nothing is fetched, coerced or filled in.
 */
export async function whyInvalid(schema: JsonObject, value: Json): Promise<string | undefined> {
  const answer = await askOfValue({ schema, value });
  if (answer) return answer.unusable ?? answer.invalid;
  return `Checking them against the schema ${TOO_COSTLY}. Try shorter or simpler values.`;
}
