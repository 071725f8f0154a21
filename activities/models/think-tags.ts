import type { ModelRequest } from "./model.ts";

const OPEN = "<think>";
const CLOSE = "</think>";

/**
 * Passes on a reply's content, of which an opening `<think>…</think>` is reasoning. Tags anywhere
 * else stay as text. It holds back only what may yet turn out to be a tag.
 */
export function splitThinkTags(onText: ModelRequest["onText"]): {
  write(piece: string): void;
  end(): void;
} {
  let place: "start" | "inside" | "after" | "answer" = "start";
  /** Blank space before anything else, which belongs to the answer unless a tag follows. */
  let lead = "";
  let held = "";

  function pass(length: number): void {
    const piece = lead + held.slice(0, length);
    if (piece) onText(place === "inside" ? "reasoning" : "text", piece);
    lead = "";
    held = held.slice(length);
  }

  function write(piece: string): void {
    held += piece;
    if (place === "start") {
      lead += held.slice(0, held.length - held.trimStart().length);
      held = held.trimStart();
      if (held.startsWith(OPEN)) [place, lead, held] = ["inside", "", held.slice(OPEN.length)];
      else if (!OPEN.startsWith(held)) place = "answer";
    }
    if (place === "inside") {
      const at = held.indexOf(CLOSE);
      const maybe = held.lastIndexOf("<");
      pass(at >= 0 ? at : maybe >= 0 && CLOSE.startsWith(held.slice(maybe)) ? maybe : held.length);
      if (at >= 0) [place, held] = ["after", held.slice(CLOSE.length)];
    }
    if (place === "after") {
      held = held.trimStart();
      if (held !== "") place = "answer";
    }
    if (place === "answer") pass(held.length);
  }

  return { write, end: () => pass(held.length) };
}
