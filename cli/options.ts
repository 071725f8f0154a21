import type { z } from "zod";
import { isJsonObject, type JsonObject, parseJson } from "../core/json.ts";
import { CommandError } from "./errors.ts";

export type Json = { json?: boolean };
export type Yes = { yes?: boolean };

/** An option's value as the API takes it, or an error that names the option. */
export function checked<T>(option: string, schema: z.ZodType<T>, value: unknown): T {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  throw new CommandError(`${option}: ${error.issues[0]?.message}.`);
}

export function parseInput(json: string): JsonObject {
  const value = parseJson(json);
  if (isJsonObject(value)) return value;
  throw new CommandError(`--input: Expected one JSON object, such as '{"command": "df -h"}'.`);
}
