import { showInput } from "./approvals.ts";
import { isJsonObject, type Json, type JsonObject } from "./json.ts";

/** Past these, rows would repeat their paths at more length than the JSON has. */
const MAX_ROWS = 200;
const MAX_PATH_LENGTH = 200;
const MAX_INLINE_LENGTH = 60;

/** Any other name is quoted, so that no name can pose as a path. */
function step(name: string): string {
  return /^[\w$@-]+$/.test(name) ? name : JSON.stringify(name);
}

function childrenOf(path: string, value: Json): [string, Json][] {
  if (isJsonObject(value))
    return Object.entries(value).map(([name, each]) => [`${path}.${step(name)}`, each]);
  if (!Array.isArray(value)) return [];
  const isInline = !value.some(isJsonObject) && JSON.stringify(value).length <= MAX_INLINE_LENGTH;
  return isInline ? [] : value.map((each, index) => [`${path}[${index}]`, each]);
}

function rowsOf(path: string, value: Json): [string, Json][] {
  const children = path.length > MAX_PATH_LENGTH ? [] : childrenOf(path, value);
  const rows = children.length > MAX_ROWS ? [] : children.flatMap((child) => rowsOf(...child));
  return rows.length === 0 || rows.length > MAX_ROWS ? [[path, value]] : rows;
}

/** `showInput`, with a row for each nested value, as in `edits[0].oldText`. Nothing is left out. */
export function showArguments(input: JsonObject): ReturnType<typeof showInput> {
  const rows = Object.entries(input).flatMap(([name, value]) => rowsOf(step(name), value));
  return showInput(Object.fromEntries(rows));
}
