import { z } from "zod";

export type Json = string | number | boolean | null | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

export const JsonObject = z
  .record(z.string(), z.unknown())
  .refine((value) => isShallow(value as Json), "Nested too deeply") as z.ZodType<
  JsonObject,
  JsonObject
>;

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The same text for the same value, whatever the order of its keys. */
export function canonicalJson(value: Json): string {
  return JSON.stringify(value, (_key, item: Json) =>
    isJsonObject(item)
      ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))
      : item,
  );
}

/** Applies `change` to every string in the value, keys included. */
export function mapStrings<T extends Json>(value: T, change: (text: string) => string): T {
  const visit = (item: Json): Json => {
    if (typeof item === "string") return change(item);
    if (Array.isArray(item)) return item.map(visit);
    if (!isJsonObject(item)) return item;
    return Object.fromEntries(
      Object.entries(item).map(([key, each]) => [change(key), visit(each)]),
    );
  };
  return visit(value) as T;
}

/** The keys that a JSON Pointer passes through. */
export function segmentsOf(pointer: string): string[] {
  return pointer
    .split("/")
    .slice(1)
    .map((segment) => segment.replaceAll("~1", "/").replaceAll("~0", "~"));
}

const MAX_DEPTH = 64;

function isShallow(value: Json, depth = 0): boolean {
  if (typeof value !== "object" || value === null) return true;
  return depth < MAX_DEPTH && Object.values(value).every((item) => isShallow(item, depth + 1));
}

/** Undefined unless the text is JSON that is shallow enough for recursive code to handle. */
export function parseJson(text: string): Json | undefined {
  try {
    const value: Json = JSON.parse(text);
    return isShallow(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
