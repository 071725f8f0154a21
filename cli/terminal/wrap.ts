import stringWidth from "string-width";
import { printable } from "../../core/text.ts";
import { type Screen, type Span, type Style, textOf } from "./screen.ts";

const TAB_WIDTH = 8;

/** Words that start closer than this to the edge are measured whole before they are placed. */
const MARGIN = 24;

/** What stands left of a text's first row, of its later lines, and of rows that only continue one. */
export type Marks = { first: Span; next: Span; wrapped: Span };

/**
 * Sets a text behind a mark on every row. It breaks rows itself, because a row that the terminal
 * wrapped would start at the edge, where it could pose as Rove's own words.
 */
export class Gutter {
  readonly #marks: Marks;
  readonly #columns: number;
  readonly #style: Style;
  /** The mark that is due before the next character. */
  #due: Span | undefined;
  #indent = 0;
  #column = 0;

  constructor(marks: Marks, columns: number, style: Style = []) {
    this.#marks = marks;
    this.#columns = columns;
    this.#style = style;
    this.#due = marks.first;
  }

  /** Lays out the text's next piece. */
  add(piece: string): Span[] {
    const spans: Span[] = [];
    let row = "";
    const endRow = (mark: Span): void => {
      spans.push([this.#style, row], "\n");
      row = "";
      this.#due = mark;
    };
    // Terminals disagree on joined emoji, so each part is counted as if it stood alone.
    for (const character of printable(piece)) {
      const width = character === "\n" ? 0 : this.#widthOf(character);
      if (!this.#due && width > 0 && this.#column + width > this.#columns) {
        endRow(this.#marks.wrapped);
      }
      if (this.#due) {
        spans.push(this.#due);
        this.#column = knownWidth(textOf(this.#due));
        this.#due = undefined;
        this.#indent = this.#column;
      }
      if (character === "\n") {
        endRow(this.#marks.next);
        continue;
      }
      const placed = this.#widthOf(character);
      row += character === "\t" ? " ".repeat(placed) : character;
      this.#column += placed;
    }
    return row ? [...spans, [this.#style, row]] : spans;
  }

  #widthOf(character: string): number {
    if (character === "\t") return TAB_WIDTH - ((this.#column - this.#indent) % TAB_WIDTH);
    // The emoji selector widens the character before it.
    return character === "\ufe0f" ? 1 : knownWidth(character);
  }
}

const widths = new Map<string, number>();

/** Measuring is slow, and a text repeats few characters and marks. */
export function knownWidth(text: string): number {
  const width = widths.get(text) ?? stringWidth(text);
  widths.set(text, width);
  return width;
}

/** Breaks arriving prose between words. Fenced code is left alone, so that it can be copied. */
export class Prose {
  readonly #columns: number;
  #held = "";
  #line = "";
  #column = 0;
  #inFence = false;

  constructor(columns: number) {
    this.#columns = columns;
  }

  /** Lays out the text's next piece. Near the edge, an unfinished word waits for the next one. */
  add(piece: string, isLast = false): string {
    const words = (this.#held + printable(piece)).match(/\n| *[^ \n]+| +/g) ?? [];
    const last = words.at(-1) ?? "\n";
    const text = words.slice(0, -1).map((word) => this.#place(word));
    const nearEdge = this.#column + stringWidth(last) > this.#columns - MARGIN;
    const waits = !isLast && nearEdge && last !== "\n" && /^ /.test(last) && last.length < MARGIN;
    this.#held = waits ? last : "";
    if (!waits && words.length > 0) text.push(this.#place(last));
    return text.join("");
  }

  #place(word: string): string {
    if (word === "\n") {
      if (/^\s*(```|~~~)/.test(this.#line)) this.#inFence = !this.#inFence;
      this.#line = "";
      this.#column = 0;
      return word;
    }
    this.#line += word;
    this.#column += stringWidth(word);
    const fits = this.#column <= this.#columns;
    if (fits || this.#inFence || !word.startsWith(" ") || this.#line === word) return word;
    // A list item's later rows line up under its first word.
    const indent = /^ *([-*•] |\d+\. )?/.exec(this.#line)?.[0].length ?? 0;
    const row = " ".repeat(indent) + word.trimStart();
    this.#column = stringWidth(row);
    return `\n${row}`;
  }
}

/** Breaks a whole text between words. */
export function wrapped(text: string, columns: number): string {
  return new Prose(columns).add(text, true);
}

/** Prints a sentence that may be wider than the screen. */
export function paragraph(screen: Screen, style: Style, text: string): void {
  for (const row of wrapped(text, screen.columns).split("\n")) screen.line([style, row]);
}
