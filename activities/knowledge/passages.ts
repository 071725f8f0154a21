import { hash } from "node:crypto";
import type { Passage } from "../../core/knowledge.ts";
import { head } from "../../core/text.ts";

export type Section = Omit<Passage, "key">;

/** About 300 tokens of English, which every embedding model takes whole. */
export const MAX_PASSAGE_LENGTH = 1200;

/** Where to cut, best first. */
const BREAKS = [/\n\s*\n/g, /\| *\n/g, /[.!?]\s|[。！？]/g, /\n/g, /\s/g];

function cutPoint(text: string): number {
  const room = head(text, MAX_PASSAGE_LENGTH);
  for (const pattern of BREAKS) {
    const last = [...room.matchAll(pattern)].at(-1);
    if (last && last.index > MAX_PASSAGE_LENGTH / 3) return last.index + last[0].length;
  }
  return room.length;
}

/** The first two lines of the table that `piece` ends in, if they leave room for rows. */
function headerOf(piece: string): string {
  const lines = piece.split("\n");
  if (lines.pop() !== "") return "";
  const rule = lines.findLastIndex((line) => !line.includes("|") || /^[ |:]*-[ |:-]*$/.test(line));
  if (rule < 1 || !lines[rule]?.includes("|")) return "";
  const header = `${lines[rule - 1]}\n${lines[rule]?.replace(/-{4,}/g, "---")}\n`.replace(
    / {2,}/g,
    " ",
  );
  return header.length < MAX_PASSAGE_LENGTH / 3 ? header : "";
}

function piecesOf(text: string): string[] {
  const pieces: string[] = [];
  let [header, rest] = ["", text];
  while (header.length + rest.length > MAX_PASSAGE_LENGTH) {
    const start = header + rest.slice(0, MAX_PASSAGE_LENGTH + 1);
    const piece = start.slice(0, cutPoint(start));
    pieces.push(piece);
    rest = rest.slice(piece.length - header.length);
    header = /^.{0,1000}\|/.test(rest) ? headerOf(piece) : "";
  }
  // A first line keeps its indentation, which matters in code.
  return [...pieces, header + rest]
    .map((piece) => piece.replace(/^\s*\n/, "").trimEnd())
    .filter(Boolean);
}

/** No passage crosses a heading or a page. */
export function toPassages(sections: Section[]): Passage[] {
  const seen = new Map<string, number>();
  return sections.flatMap((section) =>
    piecesOf(section.text).map((text) => {
      const content = JSON.stringify([section.headings, text]);
      const repeat = (seen.get(content) ?? 0) + 1;
      seen.set(content, repeat);
      const key = hash("sha256", `${repeat}${content}`).slice(0, 10);
      return { ...section, key, text };
    }),
  );
}
