import type { Key } from "node:readline";
import { plural, printable } from "../../core/text.ts";
import { characters, widthOf } from "./lines.ts";

/** A key press, or with no `key`, pasted text. */
export type Stroke = { text: string; key?: Key };

/** The text in rows, and the row and column of each place where the cursor can be. */
type Layout = { rows: string[]; places: { row: number; column: number }[] };

const MAX_INLINE_PASTE = { characters: 1000, lines: 8 };
const PASTE_LABEL = /\[paste \d+: [^\]]+\]/g;
const WORD = /[\p{L}\p{N}_]/u;

/** A key's name with its modifiers, such as `ctrl+a` or `alt+left`. */
export function chord({ key }: Stroke): string {
  if (!key?.name || key.name === "escape") return key?.name ?? "";
  return `${key.ctrl ? "ctrl+" : ""}${key.meta ? "alt+" : ""}${key.name}`;
}

/** A text of several lines with a cursor, edited with the keys that shells have taught. It draws nothing. */
export class Editor {
  /** Earlier messages, newest first. */
  history: string[] = [];
  #characters: string[] = [];
  #cursor = 0;
  #cut = "";
  /** Long pastes, by the label that stands for each in the text. */
  readonly #pastes = new Map<string, string>();
  /** How far back the history is being read, and what was changed on the way. -1 is the new text. */
  #back = -1;
  readonly #changed = new Map<number, string>();
  #undo: { text: string; cursor: number }[] = [];

  get text(): string {
    return this.#characters.join("");
  }

  get isRecalled(): boolean {
    return this.#back >= 0 && this.text === this.history[this.#back];
  }

  set(text: string): void {
    this.#characters = characters(text);
    this.#cursor = this.#characters.length;
  }

  /** Gives the text, and starts an empty one. */
  take(): string {
    const { text } = this;
    this.set("");
    this.#back = -1;
    this.#changed.clear();
    this.#undo = [];
    return text;
  }

  /** A text of this editor's with each paste in place of its label. */
  expand(text: string): string {
    return text.replace(PASTE_LABEL, (label) => this.#pastes.get(label) ?? label);
  }

  /** After a backslash, Enter breaks the line. False if there is none. */
  continueLine(): boolean {
    if (this.#characters[this.#cursor - 1] !== "\\") return false;
    this.#replace(this.#cursor - 1, this.#cursor, "\n");
    return true;
  }

  /** `columns` is the width of the rows among which Up and Down move. */
  press(stroke: Stroke, columns: number): void {
    const at = this.#cursor;
    const { text, key } = stroke;
    const target = this.#targetOf(chord(stroke));
    if (target !== undefined) {
      this.#cursor = target;
      return;
    }
    switch (chord(stroke)) {
      case "up":
      case "ctrl+p":
        this.#climb(-1, columns);
        return;
      case "down":
      case "ctrl+n":
        this.#climb(1, columns);
        return;
      case "backspace":
        this.#replace(Math.max(0, at - this.#unitBefore()), at, "");
        return;
      case "delete":
      case "ctrl+d":
        this.#replace(at, at + 1, "");
        return;
      case "ctrl+w":
        this.#cutTo(this.#wordEdge(-1, /\S/));
        return;
      case "alt+backspace":
        this.#cutTo(this.#wordEdge(-1));
        return;
      case "alt+d":
      case "ctrl+delete":
        this.#cutTo(this.#wordEdge(1));
        return;
      case "ctrl+u":
        this.#cutTo(Math.max(0, Math.min(this.#lineStart(), at - 1)));
        return;
      case "ctrl+k":
        this.#cutTo(Math.max(this.#lineEnd(), at + 1));
        return;
      case "ctrl+y":
        this.#replace(at, at, this.#cut);
        return;
    }
    if (!key) this.#replace(at, at, this.#inline(text.replace(/\r\n?/g, "\n")));
    else if (text === "\u001f") this.#takeBack();
    else if (!key.ctrl && !key.meta && /^\P{Cc}+$/u.test(text)) this.#replace(at, at, text);
  }

  /** The rows, broken between words where possible, and where the cursor is in them. */
  view(columns: number): { rows: string[]; row: number; column: number } {
    const { rows, places } = this.#layOut(columns);
    return { rows, row: 0, column: 0, ...places[this.#cursor] };
  }

  #targetOf(name: string): number | undefined {
    switch (name) {
      case "left":
      case "ctrl+b":
        return Math.max(0, this.#cursor - 1);
      case "right":
      case "ctrl+f":
        return Math.min(this.#characters.length, this.#cursor + 1);
      case "ctrl+left":
      case "alt+left":
      case "alt+b":
        return this.#wordEdge(-1);
      case "ctrl+right":
      case "alt+right":
      case "alt+f":
        return this.#wordEdge(1);
      case "home":
      case "ctrl+a":
        return this.#lineStart();
      case "end":
      case "ctrl+e":
        return this.#lineEnd();
      default:
        return undefined;
    }
  }

  #layOut(columns: number): Layout {
    // The last column is left for the cursor.
    const room = Math.max(1, columns - 1);
    const shown = this.#characters.map((each) => (each === "\t" ? "    " : printable(each)));
    const rows = [""];
    const places: Layout["places"] = [];
    let column = 0;
    for (const [index, character] of shown.entries()) {
      const isBlank = character === " " || character === "\n";
      const width = widthOf(character);
      let word = 0;
      if (!isBlank && shown[index - 1] === " ") {
        for (let end = index; word <= room && /^\S/.test(shown[end] ?? ""); end++)
          word += widthOf(shown[end] ?? "");
      }
      const needed = isBlank ? 0 : word > 0 && word <= room ? word : width;
      if (column > 0 && column + needed > room) {
        rows.push("");
        column = 0;
      }
      places.push({ row: rows.length - 1, column });
      if (character === "\n") rows.push("");
      else rows[rows.length - 1] += character;
      column = character === "\n" ? 0 : column + width;
    }
    if (column > room) rows.push("");
    places.push({ row: rows.length - 1, column: column > room ? 0 : column });
    return { rows, places };
  }

  /** Moves a row up or down, and past the first or last one, through the history. */
  #climb(step: -1 | 1, columns: number): void {
    const { places } = this.#layOut(columns);
    const { row = 0, column = 0 } = places[this.#cursor] ?? {};
    const target = places.findLastIndex((each) => each.row === row + step && each.column <= column);
    const isBrowsing = this.isRecalled && this.#cursor === this.#characters.length;
    if (target >= 0 && !isBrowsing) {
      this.#cursor = target;
      return;
    }
    const back = this.#back - step;
    if (back < -1 || back >= this.history.length) return;
    this.#changed.set(this.#back, this.text);
    this.#back = back;
    this.set(this.#changed.get(back) ?? this.history[back] ?? "");
  }

  #replace(from: number, to: number, text: string): void {
    const isWithinWord = from === to && /^\S$/u.test(text) && this.#undo.length > 0;
    if (!isWithinWord)
      this.#undo = [...this.#undo.slice(-99), { text: this.text, cursor: this.#cursor }];
    // An accent or a joiner becomes part of the character before it.
    const start = Math.max(0, from - 1);
    const added = characters(this.#characters.slice(start, from).join("") + text);
    this.#characters = this.#characters.slice(0, start).concat(added, this.#characters.slice(to));
    this.#cursor = start + added.length;
  }

  #takeBack(): void {
    const earlier = this.#undo.pop();
    if (!earlier) return;
    this.set(earlier.text);
    this.#cursor = Math.min(earlier.cursor, this.#cursor);
  }

  #cutTo(edge: number): void {
    const [from, to] = [Math.min(edge, this.#cursor), Math.max(edge, this.#cursor)];
    this.#cut = this.#characters.slice(from, to).join("") || this.#cut;
    this.#replace(from, to, "");
  }

  /** A paste's label is deleted whole, or half of it would be sent in place of the paste. */
  #unitBefore(): number {
    const before = this.#characters.slice(0, this.#cursor).join("");
    return [...this.#pastes.keys()].find((label) => before.endsWith(label))?.length ?? 1;
  }

  #wordEdge(step: -1 | 1, word = WORD): number {
    let at = this.#cursor;
    const next = (): string | undefined => this.#characters[step < 0 ? at - 1 : at];
    while (next() !== undefined && !word.test(next() ?? "")) at += step;
    while (word.test(next() ?? "")) at += step;
    return at;
  }

  #lineStart(): number {
    return this.#characters.slice(0, this.#cursor).lastIndexOf("\n") + 1;
  }

  #lineEnd(): number {
    const end = this.#characters.indexOf("\n", this.#cursor);
    return end < 0 ? this.#characters.length : end;
  }

  /** What stands for a paste in the text: itself if it is short, else a label. */
  #inline(paste: string): string {
    const lines = paste.trimEnd().split("\n").length;
    if (paste.length <= MAX_INLINE_PASTE.characters && lines <= MAX_INLINE_PASTE.lines)
      return paste;
    const label = `[paste ${this.#pastes.size + 1}: ${plural(lines, "line")}]`;
    this.#pastes.set(label, paste);
    return label;
  }
}
