import { showInput } from "./approvals.ts";
import { describeSeconds, PART_LABELS, PARTS, type Part, planOf } from "./guards.ts";
import { isJsonObject, type Json, type JsonObject } from "./json.ts";
import { excerpt, revealed } from "./text.ts";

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

/** A call, or one of a guarded change's, whose `part` says which it is and when it runs. */
export type Section = Part & { part?: { name: string; when: string } };

/** In plain text. Undefined for a call that has just the one section. */
export function titleOf({ part, tool }: Section, index: number): string | undefined {
  if (part) return `${part.name} · ${part.when} · ${excerpt(revealed(tool), 200)}`;
  return index > 0 ? "For all three" : undefined;
}

/**
 * What a person must read of a call. A guarded change has a section for each of its three calls,
 * and one for whatever else it was given, such as its reason.
 */
export function sectionsOf(call: Part): Section[] {
  const plan = planOf(call);
  if (!plan) return [{ tool: call.tool, input: call.input }];
  const { change, check, undo, periodSeconds, intervalSeconds, ...rest } = call.input;
  const interval = describeSeconds(plan.intervalSeconds).replace(/^1 (?=\w+$)/, "");
  const when = {
    change: "once, first",
    check: `every ${interval} for ${describeSeconds(plan.periodSeconds)}`,
    undo: "once, if a check fails",
  };
  return [
    ...PARTS.map(
      (name): Section => ({ ...plan[name], part: { name: PART_LABELS[name], when: when[name] } }),
    ),
    ...(Object.keys(rest).length > 0 ? [{ tool: call.tool, input: rest }] : []),
  ];
}

/** `showArguments` as plain text: the command, and the other arguments, a line each. Either may be empty. */
export function argumentTexts(input: JsonObject): [command: string, others: string] {
  const { command = "", fields } = showArguments(input);
  return [command, fields.map(([name, value]) => `${name}: ${value}`).join("\n")];
}

/** For a list or a feed. It may be cut, so nobody approves on it. */
export function callInOneLine(call: Part, length: number): string {
  const name = excerpt(revealed(call.tool), 200);
  const plan = planOf(call);
  if (plan) {
    const parts = PARTS.map(
      (part) => `${part}: ${callInOneLine(plan[part], Math.ceil(length / PARTS.length))}`,
    );
    return `${name} ${parts.join(" · ")}`;
  }
  const { command, fields } = showInput(call.input);
  const text = command ?? fields.map(([field, value]) => `${field}=${value}`).join(" ");
  return `${name} ${excerpt(text.replaceAll("\n", " ⏎ "), length)}`.trim();
}

/** A call within a sentence: its command, or its tool and arguments. A guarded change goes by its change. */
export function nameCall(call: Part): string {
  const named = planOf(call)?.change ?? call;
  const { command } = named.input;
  return `“${excerpt(typeof command === "string" ? revealed(command) : callInOneLine(named, 80), 80)}”`;
}
