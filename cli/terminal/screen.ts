import { once } from "node:events";
import { styleText } from "node:util";
import { printable } from "../../core/text.ts";

export type Style = Parameters<typeof styleText>[0];

/** Text from anywhere, with or without a style. */
export type Span = string | [style: Style, text: string];

/** Something that stays below the output while it lasts: a spinner, or a question. */
export type Footer = { draw(): void; erase(): void };

/**
 * The one way to the terminal. Every span passes through `printable` here, so no caller can forget
 * to, and the only control sequences are Rove's own.
 */
export class Screen {
  readonly stream: NodeJS.WriteStream;
  #footer: Footer | undefined;
  #atLineStart = true;

  constructor(stream: NodeJS.WriteStream) {
    this.stream = stream;
  }

  /** Whether the cursor can be moved. */
  get isLive(): boolean {
    return this.stream.isTTY && process.env.TERM !== "dumb";
  }

  /** Files and pipes have no edge. A terminal that reports no size is taken to be 80 by 24. */
  get columns(): number {
    return this.stream.isTTY ? this.stream.columns || 80 : Number.POSITIVE_INFINITY;
  }

  get rows(): number {
    return this.stream.isTTY ? this.stream.rows || 24 : Number.POSITIVE_INFINITY;
  }

  render(...spans: Span[]): string {
    const options = { stream: this.stream };
    return spans
      .map((span) =>
        typeof span === "string"
          ? printable(span)
          : styleText(span[0], printable(span[1]), options),
      )
      .join("");
  }

  write(...spans: Span[]): void {
    this.writeAll(spans);
  }

  writeAll(spans: Span[]): void {
    const last = spans.map(textOf).findLast((text) => text !== "");
    if (last === undefined) return;
    if (this.#atLineStart) this.#footer?.erase();
    this.stream.write(spans.map((span) => this.render(span)).join(""));
    this.#atLineStart = last.endsWith("\n");
    if (this.#atLineStart) this.#footer?.draw();
  }

  /** Writes exactly one line, so that a name or an error cannot pose as the line after it. */
  line(...spans: Span[]): void {
    this.endLine();
    this.write(...spans.map(flattened), "\n");
  }

  endLine(): void {
    if (!this.#atLineStart) this.write("\n");
  }

  /** Writes JSON that parses to the same value, with whatever a terminal would obey escaped. */
  json(value: unknown): void {
    const text = JSON.stringify(value, null, 2).replace(
      /(?!\n)[\p{Cc}\p{Bidi_Control}]/gu,
      (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
    this.write(text, "\n");
  }

  /** Writes a piece of a document: byte for byte into a file or a pipe, and no faster than it is read. */
  async data(text: string): Promise<void> {
    if (this.stream.isTTY) this.write(text);
    else if (!this.stream.write(text)) await once(this.stream, "drain");
  }

  /** Replaces the footer and gives back the old one. It shows only while no line is unfinished. */
  setFooter(footer: Footer | undefined): Footer | undefined {
    const old = this.#footer;
    if (this.#atLineStart) old?.erase();
    this.#footer = footer;
    this.redraw(footer);
    return old;
  }

  /** Draws the footer again, if it is the one on show. */
  redraw(footer: Footer | undefined): void {
    if (this.#atLineStart && footer === this.#footer) footer?.draw();
  }

  flushed(): Promise<void> {
    return new Promise((resolve) => this.stream.write("", () => resolve()));
  }
}

export function textOf(span: Span): string {
  return typeof span === "string" ? span : span[1];
}

function flattened(span: Span): Span {
  const text = textOf(span).replace(/\r?\n/g, " ");
  return typeof span === "string" ? text : [span[0], text];
}

export const stdout: Screen = new Screen(process.stdout);
export const stderr: Screen = new Screen(process.stderr);

/** While on, a closed pipe or a lost terminal ends the program without a word. */
export function endWhenOutputCloses(on: boolean): void {
  for (const { stream } of [stdout, stderr]) stream[on ? "on" : "off"]("error", endQuietly);
}

function endQuietly(this: NodeJS.WriteStream, error: NodeJS.ErrnoException): void {
  const isClosed = error.code === "EPIPE" || (error.code === "EIO" && this.isTTY);
  if (isClosed) process.exit();
  // A full disk must not pass for a finished export.
  stderr.line(["red", `Cannot write the output (${error.code}), so it is incomplete.`]);
  process.exit(1);
}
