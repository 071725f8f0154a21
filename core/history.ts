import type { JsonObject } from "./json.ts";

export type PastCall = {
  id: string;
  tool: string;
  input: JsonObject;
  /** What the model is told of how the call ended. Never empty. */
  result: string;
  succeeded: boolean;
};

export type Image = {
  mediaType: "image/png" | "image/jpeg" | "image/gif" | "image/webp";
  base64: string;
};

/** Fields that a provider needs back unchanged, and that no other provider may see. */
export type Opaque = { provider: string; data: JsonObject };

/**
 * A conversation as a model is told it. A call carries its result and a reply carries its calls, so
 * no cut can leave one without the other.
 */
export type Entry =
  | { role: "user"; text: string; images?: Image[] }
  | { role: "assistant"; text: string; calls: PastCall[]; opaque?: Opaque };

/** About what an image costs, in characters of text. */
const IMAGE_SIZE = 5000;

/** In characters. */
export function historySize(entries: Entry[]): number {
  const size = (entry: Entry): number =>
    entry.role === "user"
      ? entry.text.length + (entry.images?.length ?? 0) * IMAGE_SIZE
      : JSON.stringify(entry).length;
  return entries.reduce((sum, entry) => sum + size(entry), 0);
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
