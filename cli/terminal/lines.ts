/** Fits styled text to a width, measured in the terminal's columns. */
import { printable } from "../../core/text.ts";
import { type Line, type Span, textOf } from "./screen.ts";
import { knownWidth } from "./wrap.ts";

const segmenter = new Intl.Segmenter();
/** What can join its neighbour into one character. Segmenting is slow, and most text has none. */
const JOINING = /[\p{M}\p{Cf}\p{Emoji_Modifier}\p{Regional_Indicator}\u1100-\u11ff]/u;

/** What a person takes for characters: a letter with its accents, or a whole emoji. */
export function characters(text: string): string[] {
  if (!JOINING.test(text)) return Array.from(text);
  return Array.from(segmenter.segment(text), ({ segment }) => segment);
}

export function widthOf(...spans: Span[]): number {
  return characters(spans.map(textOf).join("")).reduce((sum, each) => sum + knownWidth(each), 0);
}

/** The text as it will be drawn within one row. */
function visible(text: string): string {
  return printable(text).replaceAll("\t", "    ").replaceAll("\n", " ");
}

function restyled(span: Span, text: string): Span {
  return typeof span === "string" ? text : [span[0], text];
}

/** Adds to the last span where the style is the same, which keeps control sequences few. */
function append(line: Line, span: Span): void {
  const last = line.at(-1);
  const styleOf = (each: Span): unknown => typeof each !== "string" && each[0];
  if (last === undefined || styleOf(last) !== styleOf(span)) line.push(span);
  else line[line.length - 1] = restyled(last, textOf(last) + textOf(span));
}

/** The start of a line, with any cut marked. */
export function clipped(line: Line, columns: number): Line {
  const shown = line.map((span) => restyled(span, visible(textOf(span))));
  if (widthOf(...shown) <= columns) return shown;
  const kept: Line = [];
  let room = columns - 1;
  for (const span of shown) {
    for (const character of characters(textOf(span))) {
      room -= knownWidth(character);
      if (room < 0) return [...kept, restyled(span, "…")];
      append(kept, restyled(span, character));
    }
  }
  return kept;
}

/** Breaks a line between words, and within a word only if no row could hold it. */
export function folded(line: Line, columns: number, keepsAddresses = false): Line[] {
  const words: Line[] = [[]];
  for (const span of line) {
    for (const [part] of visible(textOf(span)).matchAll(/ +|[^ ]+/g)) {
      if (part.startsWith(" ")) words.push([restyled(span, part)], []);
      else words.at(-1)?.push(restyled(span, part));
    }
  }
  let row: Line = [];
  const rows = [row];
  let used = 0;
  let gap: Line = [];
  function breakRow(): void {
    row = [];
    rows.push(row);
    used = 0;
  }
  function place(span: Span, width: number): void {
    append(row, span);
    used += width;
  }
  for (const word of words.filter((each) => each.length > 0)) {
    const text = word.map(textOf).join("");
    if (text.startsWith(" ")) {
      gap.push(...word);
      continue;
    }
    const width = widthOf(text);
    // An address that the terminal wraps by itself can still be clicked and copied.
    const isWhole = width <= columns || (keepsAddresses && text.includes("://"));
    if (used > 0 && used + widthOf(...gap) + (isWhole ? width : 2) > columns) breakRow();
    if (used > 0) for (const span of gap) place(span, widthOf(span));
    gap = [];
    for (const span of word) {
      if (isWhole) place(span, widthOf(span));
      for (const character of isWhole ? [] : characters(textOf(span))) {
        if (used > 0 && used + knownWidth(character) > columns) breakRow();
        place(restyled(span, character), knownWidth(character));
      }
    }
  }
  return rows;
}
