import { chord, Editor, type Stroke } from "./editor.ts";
import { clipped, folded, widthOf } from "./lines.ts";
import { type Choice, Menu } from "./menu.ts";
import type { Footer, Line, Span } from "./screen.ts";

/** A way to finish what is typed. One that ends in a space wants more, so Enter does not send it. */
export type Completion = Choice & { text: string };

export const MESSAGE_PROMPT: Line = [[["bold", "cyan"], "› "]];

/** The least room that an answer gets beside its question. */
const MIN_ROOM = 12;

/** An editor's text after its prompt. A long prompt takes rows of its own. */
export function prompted(
  prompt: Line,
  editor: Editor,
  columns: number,
): Required<ReturnType<Footer>> {
  const isBeside = widthOf(...prompt) + MIN_ROOM <= columns;
  const above = isBeside ? [] : folded(prompt.slice(0, -1), columns);
  const lead = isBeside ? prompt : prompt.slice(-1);
  const indent = widthOf(...lead);
  const { rows, row, column } = editor.view(columns - indent);
  const lines = rows.map((text, index): Line => [...(index ? [" ".repeat(indent)] : lead), text]);
  return {
    lines: [...above, ...lines],
    cursor: { row: above.length + row, column: indent + column },
  };
}

/** Where messages are written, also during a turn: an editor, its menu, and what waits to be sent. */
export class Composer {
  readonly editor = new Editor();
  /** What was entered and not yet taken, oldest first. */
  readonly entered: string[] = [];
  complete: (text: string) => Completion[] = () => [];
  status: (columns: number) => Line = () => [];
  #menu = new Menu<Completion>([]);

  /** False for an Esc that had no menu to close. */
  press(stroke: Stroke, columns: number): boolean {
    const { editor } = this;
    const { marked } = this.#menu;
    const before = editor.text;
    switch (chord(stroke)) {
      case "escape":
        this.#menu = new Menu([]);
        return marked !== undefined;
      case "tab":
        if (marked) editor.set(marked.text);
        break;
      case "return":
        if (marked) editor.set(marked.text);
        if (!marked?.text.endsWith(" ") && !editor.continueLine()) this.entered.push(editor.take());
        break;
      case "enter":
      case "alt+return":
      case "alt+enter":
        editor.press({ text: "\n" }, columns);
        break;
      default:
        if (!this.#menu.press(stroke)) editor.press(stroke, columns - widthOf(...MESSAGE_PROMPT));
    }
    // A recalled command opens no menu, or Up could never get past it.
    if (editor.text !== before)
      this.#menu = new Menu(editor.isRecalled ? [] : this.complete(editor.text));
    return true;
  }

  clear(): void {
    this.editor.take();
    this.#menu = new Menu([]);
  }

  /** What was entered comes back as a draft, and is not sent until Enter is pressed again. */
  hold(): void {
    if (this.entered.length === 0) return;
    const texts = [...this.entered.splice(0), this.editor.text];
    this.editor.set(texts.filter((text) => text.trim()).join("\n"));
  }

  view(columns: number, height: number): ReturnType<Footer> {
    const waiting = this.entered
      .filter((text) => text.trim())
      .map((text) => clipped([["dim", `  next: ${text.slice(0, columns)}`]], columns - 1));
    const { lines, cursor } = prompted(MESSAGE_PROMPT, this.editor, columns);
    const rule: Span = ["dim", "─".repeat(columns - 1)];
    const below = this.#menu.marked ? this.#menu.lines(columns) : [this.status(columns - 1)];
    // A tall text scrolls, and leaves room for the reply and the status line.
    const room = Math.max(1, Math.ceil(height / 2));
    const top = Math.max(0, Math.min(cursor.row, lines.length - room));
    return {
      lines: [...waiting, ...lines.slice(top, top + room), [rule], ...below],
      cursor: { ...cursor, row: waiting.length + cursor.row - top },
    };
  }
}
