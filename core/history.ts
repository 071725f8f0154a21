import type { Outcome } from "./calls.ts";
import { type JsonObject, mapStrings } from "./json.ts";

export type PastCall = {
  id: string;
  tool: string;
  input: JsonObject;
  outcome: Outcome;
  editedBy?: string[];
};

/** Fields that a provider needs back unchanged, and that no other provider may see. */
export type Opaque = { provider: string; data: JsonObject };

/**
 * A conversation as a model is told it. A call carries its result and a reply carries its calls, so
 * no cut can leave one without the other.
 */
export type Entry =
  | { role: "user"; text: string }
  | { role: "assistant"; text: string; calls: PastCall[]; opaque?: Opaque };

export function historySize(entries: Entry[]): number {
  return entries.reduce((sum, entry) => sum + JSON.stringify(entry).length, 0);
}

const CUT_NOTE: Entry = {
  role: "user",
  text: "[Earlier messages were left out to fit the context.]",
};

/**
 * Drops the oldest entries until about `maxSize` characters remain. The latest question and the
 * latest entry always stay, and the model is told of the cut.
 */
export function fitHistory(entries: Entry[], maxSize: number): Entry[] {
  const question = entries.findLast(({ role }) => role === "user");
  let excess = historySize(entries) - maxSize;
  const kept = entries.filter((entry) => {
    if (excess <= 0 || entry === question || entry === entries.at(-1)) return true;
    excess -= historySize([entry]);
    return false;
  });
  return kept.length === entries.length ? entries : [CUT_NOTE, ...kept];
}

/** Applies `change` to what people, models and tools wrote, and leaves the entry's own structure alone. */
export function mapText(entry: Entry, change: (text: string) => string): Entry {
  if (entry.role === "user") return { ...entry, text: change(entry.text) };
  const calls = entry.calls.map((call) => ({
    ...call,
    input: mapStrings(call.input, change),
    outcome: { ...call.outcome, output: change(call.outcome.output) },
  }));
  return { ...entry, text: change(entry.text), calls };
}

/** What the model reads as a call's result. */
export function resultText({ outcome: { status, output }, editedBy }: PastCall): string {
  const edit = editedBy
    ? `[${editedBy.join(" and ")} changed your arguments to those that this call now shows.]\n`
    : "";
  return edit + (status === "succeeded" ? output || "(no output)" : `[${status}] ${output}`);
}
