import { once } from "node:events";
import { styleText } from "node:util";
import { printable } from "../../core/text.ts";
import { cropped, drawing, erasing, type Frame } from "./frame.ts";

export type Style = Parameters<typeof styleText>[0];

/** Text from anywhere, with or without a style. */
export type Span = string | [style: Style, text: string];

/** One row of the screen, with no line break in it. */
export type Line = Span[];

/** What stays below the output while it lasts: a spinner, or a question. */
export type Footer = () => { lines: Line[]; cursor?: Frame["cursor"] };

/**
 * The one way to the terminal. Every span passes through `printable` here, so no caller can forget
 * to, and the only control sequences are Rove's own.
 */
export class Screen {
  readonly stream: NodeJS.WriteStream;
  #footer: Footer | undefined;
  #preview: Line[] = [];
  /** What is drawn below the output, and how wide the terminal was then. */
  #drawn: { frame: Frame; columns: number } | undefined;
  /** The output's last line, while it is unfinished. */
  #openLine = "";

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
    const text = spans.map(textOf).join("");
    if (!text) return;
    const erased = this.#erasing();
    const lineStart = text.lastIndexOf("\n") + 1;
    this.#openLine = (lineStart > 0 ? "" : this.#openLine) + text.slice(lineStart);
    const drawn = this.#drawn ? drawing(this.#drawn.frame, this.#openLine) : "";
    // One write, so that the footer does not flicker.
    this.stream.write(erased + spans.map((span) => this.render(span)).join("") + drawn);
  }

  /** Writes exactly one line, so that a name or an error cannot pose as the line after it. */
  line(...spans: Span[]): void {
    this.endLine();
    this.write(...spans.map(flattened), "\n");
  }

  endLine(): void {
    if (this.#openLine) this.write("\n");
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

  /** Replaces the footer and gives back the old one. Only a live screen shows it. */
  setFooter(footer: Footer | undefined): Footer | undefined {
    const old = this.#footer;
    this.#footer = footer;
    this.stream.off("resize", this.redraw);
    if (footer) this.stream.on("resize", this.redraw);
    this.redraw();
    return old;
  }

  /** Writes finished lines, and shows below them `preview`, which may still change. */
  settle(lines: Line[], preview: Line[]): void {
    this.#preview = preview;
    this.#paint(lines.map((line) => `${this.render(...line.map(flattened))}\n`).join(""));
  }

  readonly redraw = (): void => this.#paint("");

  #paint(output: string): void {
    if (!this.isLive) return;
    const erased = this.#erasing();
    if (output) this.#openLine = "";
    const { lines = [], cursor = { row: lines.length - 1, column: 0 } } = this.#footer?.() ?? {};
    const preview = this.#preview.length > 0 ? [...this.#preview.slice(-this.rows), []] : [];
    const rows = [...preview, ...lines].map((line) => this.render(...line.map(flattened)));
    const whole = { rows, cursor: { ...cursor, row: cursor.row + preview.length } };
    const frame = cropped(whole, Math.max(1, this.rows - 1));
    this.#drawn = rows.length > 0 ? { frame, columns: this.columns } : undefined;
    const text = erased + output + (this.#drawn ? drawing(frame, this.#openLine) : "");
    if (text) this.stream.write(text);
  }

  /** Clears the window. What was in it stays in the terminal's history. */
  clear(): void {
    if (!this.isLive) return;
    this.stream.write(`${this.#erasing()}${"\n".repeat(this.rows - 1)}\u001b[H\u001b[J`);
    this.#drawn = undefined;
    this.#openLine = "";
    this.redraw();
  }

  #erasing(): string {
    if (!this.#drawn) return "";
    return erasing(this.#drawn.frame, this.#openLine, this.#drawn.columns, this.columns);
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

/** Says that a command did what was asked. */
export function done(sentence: string): void {
  stdout.line(["green", "✓ "], sentence);
}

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
