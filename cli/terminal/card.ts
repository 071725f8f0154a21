import { showInput } from "../../core/approvals.ts";
import { type Section, sectionsOf, showArguments, titleOf } from "../../core/arguments.ts";
import type { OutcomeStatus } from "../../core/calls.ts";
import { planOf } from "../../core/guards.ts";
import type { JsonObject } from "../../core/json.ts";
import { excerpt, revealed } from "../../core/text.ts";
import { type Screen, type Span, type Style, textOf } from "./screen.ts";
import type { Note } from "./standing.ts";
import { Gutter, type Marks, wrapped } from "./wrap.ts";

/** A call, with what Rove says about it if it needed an approval. */
export type Request = { tool: string; input: JsonObject; summary?: string; warning?: string };

export const OUTCOMES: Record<OutcomeStatus, [Style, string]> = {
  succeeded: ["green", "✓ succeeded"],
  failed: ["red", "✗ failed"],
  denied: ["red", "✗ denied"],
  expired: ["yellow", "✗ expired"],
  stale: ["yellow", "✗ stale"],
  cancelled: ["yellow", "✗ cancelled"],
  unknown: [["bold", "inverse", "yellow"], " ? OUTCOME UNKNOWN: check before running it again "],
  deferred: ["cyan", "→ put off until later"],
};

const OUTPUT: Marks = { first: ["dim", "│ "], next: ["dim", "│ "], wrapped: ["dim", "┆ "] };

/**
 * One call on the screen: what it would do behind a heavy bar, then what came of it behind a light
 * one. Only Rove writes left of a bar, or in the two columns after the heavy one.
 */
export class Card {
  readonly #screen: Screen;
  #output: Gutter | undefined;

  constructor(screen: Screen) {
    this.#screen = screen;
  }

  /** Shows the request whole, and says how many rows that took. */
  open(request: Request, label = "", notes: Note[] = []): number {
    const { columns } = this.#screen;
    const { tool, summary, warning } = request;
    const argument = (first: string, text: string): Span[] => {
      const marks: Marks = {
        first: ["cyan", `┃ ${first}`],
        next: ["cyan", "┃   "],
        wrapped: ["cyan", "┃ ↪ "],
      };
      return new Gutter(marks, columns, "bold").add(`${text}\n`);
    };
    const section = (each: Section, index: number): Span[] => {
      const { command, fields } = showArguments(each.input);
      const title = titleOf(each, index);
      return [
        ...(title ? this.#sentence("cyan", title, "┣ ") : []),
        ...(command === undefined ? [] : argument("$ ", command)),
        ...fields.flatMap(([name, value]) => argument("· ", `${name}: ${value}`)),
      ];
    };
    const spans = [
      ...sectionsOf(request).flatMap(section),
      ...(summary ? this.#sentence("dim", summary) : []),
      ...(warning ? this.#sentence(["bold", "yellow"], `Warning: ${warning}`) : []),
      ...notes.flatMap(([style, text]) => this.#sentence(style, text, "├ ")),
    ];
    this.#heading(tool, label);
    this.#screen.writeAll(spans);
    return 1 + spans.filter((span) => textOf(span) === "\n").length;
  }

  /** Takes the card up again after something else was shown. */
  resume(request: Request): void {
    const { tool } = request;
    const { input } = planOf(request)?.change ?? request;
    const room = Math.min(this.#screen.columns, 100) - tool.length - 20;
    const command = excerpt(showInput(input).command ?? "", Math.max(10, room));
    this.#heading(tool, command ? `continued: ${command}` : "continued");
  }

  /** Adds one of Rove's sentences. */
  note(style: Style, text: string): void {
    this.#endOutput();
    this.#screen.writeAll(this.#sentence(style, text, "├ "));
  }

  /** Adds a piece of the call's output. */
  output(piece: string): void {
    this.#output ??= new Gutter(OUTPUT, this.#screen.columns);
    this.#screen.writeAll(this.#output.add(piece));
  }

  close(...spans: Span[]): void {
    this.#endOutput();
    this.#screen.line(["dim", "└ "], ...spans);
  }

  closeWith(status: OutcomeStatus): void {
    this.close(OUTCOMES[status]);
  }

  #heading(tool: string, label: string): void {
    this.#endOutput();
    const name = excerpt(revealed(tool), 200);
    this.#screen.line(["dim", "┌ "], ["cyan", name], ["dim", label && `  ${label}`]);
  }

  #sentence(style: Style, text: string, first = "│ "): Span[] {
    const { columns } = this.#screen;
    const gutter = new Gutter({ ...OUTPUT, first: ["dim", first] }, columns, style);
    return gutter.add(`${wrapped(text, columns - 2)}\n`);
  }

  #endOutput(): void {
    this.#screen.endLine();
    this.#output = undefined;
  }
}

/** A person's answer on an unknown outcome. */
export function answered(happened: boolean): Span {
  return happened ? ["green", "✓ it happened"] : ["yellow", "✗ it did not happen"];
}
