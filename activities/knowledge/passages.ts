import { createHash } from "node:crypto";
import type { Passage } from "../../core/knowledge.ts";
import { head } from "../../core/text.ts";

export type Section = Omit<Passage, "key">;

/** About 300 tokens of English, which every embedding model takes whole. */
export const MAX_PASSAGE_LENGTH = 1200;

/** Where to cut, best first. */
const BREAKS = [/\n\s*\n/g, /[.!?]\s|[。！？]/g, /\n/g, /\s/g];

function cutPoint(text: string): number {
  const room = head(text, MAX_PASSAGE_LENGTH);
  for (const pattern of BREAKS) {
    const last = [...room.matchAll(pattern)].at(-1);
    if (last && last.index > MAX_PASSAGE_LENGTH / 3) return last.index + last[0].length;
  }
  return room.length;
}

function piecesOf(text: string): string[] {
  const pieces: string[] = [];
  let rest = text;
  while (rest.length > MAX_PASSAGE_LENGTH) {
    const cut = cutPoint(rest);
    pieces.push(rest.slice(0, cut));
    rest = rest.slice(cut);
  }
  // A first line keeps its indentation, which matters in code.
  return [...pieces, rest].map((piece) => piece.replace(/^\s*\n/, "").trimEnd()).filter(Boolean);
}

/** No passage crosses a heading or a page. */
export function toPassages(sections: Section[]): Passage[] {
  const seen = new Map<string, number>();
  return sections.flatMap((section) =>
    piecesOf(section.text).map((text) => {
      const content = JSON.stringify([section.headings, text]);
      const repeat = (seen.get(content) ?? 0) + 1;
      seen.set(content, repeat);
      const key = createHash("sha256").update(`${repeat}${content}`).digest("hex").slice(0, 10);
      return { ...section, key, text };
    }),
  );
}
