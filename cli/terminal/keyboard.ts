import { createInterface, emitKeypressEvents, type Key } from "node:readline";
import { PassThrough } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { plural, printable } from "../../core/text.ts";
import type { Footer, Screen, Span } from "./screen.ts";

/** How long the keyboard must rest before a question appears. */
const QUIET_MS = 400;
/** The gap after a question is taken back, so that an answer on its way misses the next one. */
const WITHDRAWN_MS = 1500;
const MAX_INLINE_PASTE = 500;

const MARK_PASTES = "\u001b[?2004h";
const UNMARK_PASTES = "\u001b[?2004l";

/** A key press, or with no `key`, pasted text. */
type Stroke = { text: string; key?: Key };

/**
 * Reads the terminal without pause, so that it knows when each key was pressed. Keys pressed while
 * nothing is asked are kept for the next message, and never reach a question.
 */
export class Keyboard implements Disposable {
  readonly #screen: Screen;
  readonly #history: string[] = [];
  /** Long pastes, by the label that stands for each in the line being edited. */
  readonly #pastes = new Map<string, string>();
  #typedAhead: Stroke[] = [];
  #pasting: string | undefined;
  #busyUntil = 0;
  #editor: ((stroke: Stroke) => void) | undefined;
  #isListening = false;

  constructor(screen: Screen) {
    this.#screen = screen;
  }

  /** The text that is kept for the next message, on one line. */
  get typedAhead(): string {
    return this.#typedAhead.reduce((line, stroke) => {
      if (stroke.key?.name === "backspace") return line.replace(/.$/u, "");
      return line + (isEnter(stroke) ? "⏎" : stroke.text.replace(/\p{Cc}/gu, ""));
    }, "");
  }

  /** Reads a message, starting with what was typed ahead. Undefined after Ctrl+D or an abort. */
  read(prompt: Span[], signal: AbortSignal): Promise<string | undefined> {
    return this.#withTypedAhead(this.#edit(prompt, signal, this.#history));
  }

  /** The same for a field of a form, which has no history. A secret is never shown. */
  field(prompt: Span[], signal: AbortSignal, isSecret: boolean): Promise<string | undefined> {
    return this.#withTypedAhead(this.#edit(prompt, signal, [], isSecret));
  }

  /** What was typed ahead comes back as a draft, and is not sent until Enter is pressed again. */
  holdTypedAhead(): void {
    this.#typedAhead = this.#typedAhead.map((stroke) => (isEnter(stroke) ? { text: " " } : stroke));
  }

  /**
   * Waits for typing to pause, calls `introduce` for the prompt, and reads a line made only of keys
   * pressed from then on. Undefined after Ctrl+D or an abort.
   */
  async ask(introduce: () => Span[], signal: AbortSignal): Promise<string | undefined> {
    this.#listen();
    // The first wait also lets keys that are still in the terminal's buffer arrive.
    do await sleep(50);
    while (!signal.aborted && this.#isBusy());
    if (signal.aborted) return undefined;
    // An early "y" was meant for this question, so it stays a draft instead of becoming a message.
    this.holdTypedAhead();
    const line = await this.#edit(introduce(), signal, []);
    if (signal.aborted) this.#stayBusy(WITHDRAWN_MS);
    return line;
  }

  [Symbol.dispose](): void {
    if (!this.#isListening) return;
    this.#release();
    process.stdin.off("keypress", this.#onKey).off("end", hangUp).pause();
    process.off("exit", this.#release).off("SIGTERM", terminate);
  }

  #withTypedAhead<T>(edited: T): T {
    for (const stroke of this.#typedAhead.splice(0)) this.#deliver(stroke);
    return edited;
  }

  #isBusy(): boolean {
    return this.#pasting !== undefined || performance.now() < this.#busyUntil;
  }

  #stayBusy(durationMs: number): void {
    this.#busyUntil = Math.max(this.#busyUntil, performance.now() + durationMs);
  }

  #listen(): void {
    if (this.#isListening) return;
    this.#isListening = true;
    emitKeypressEvents(process.stdin);
    process.stdin.on("keypress", this.#onKey).on("end", hangUp).on("error", hangUp);
    process.on("exit", this.#release).on("SIGTERM", terminate);
    this.#capture();
  }

  #capture(): void {
    process.stdin.setRawMode(true);
    if (this.#screen.isLive) this.#screen.stream.write(MARK_PASTES);
  }

  readonly #release = (): void => {
    if (this.#screen.isLive) this.#screen.stream.write(UNMARK_PASTES);
    process.stdin.setRawMode(false);
  };

  readonly #onKey = (text: string | undefined, key: Key): void => {
    this.#stayBusy(QUIET_MS);
    if (key.ctrl && key.name === "c") {
      // Raw mode turns off the terminal's own handling of these two keys.
      this.#typedAhead = [];
      this.#pasting = undefined;
      process.kill(process.pid, "SIGINT");
    } else if (key.name === "paste-start") {
      this.#pasting = "";
    } else if (key.name === "paste-end") {
      this.#deliver({ text: this.#inline(this.#pasting ?? "") });
      this.#pasting = undefined;
    } else if (this.#pasting !== undefined) {
      this.#pasting += key.sequence ?? "";
    } else if (key.ctrl && key.name === "z") {
      this.#release();
      process.kill(0, "SIGTSTP");
      this.#capture();
      this.#screen.setFooter(this.#screen.setFooter(undefined));
    } else {
      this.#deliver({ text: text ?? "", key });
    }
  };

  #deliver(stroke: Stroke): void {
    if (this.#editor) this.#editor(stroke);
    else this.#typedAhead.push(stroke);
  }

  /** What stands for a paste in the line: itself if it is short and plain, else a label. */
  #inline(paste: string): string {
    const text = paste.replace(/\r\n?/g, "\n");
    if (text.length <= MAX_INLINE_PASTE && !/[\n\t]/.test(text) && printable(text) === text) {
      return text;
    }
    const label = `[paste ${this.#pastes.size + 1}: ${plural(text.trimEnd().split("\n").length, "line")}]`;
    this.#pastes.set(label, text);
    return label;
  }

  #edit(
    prompt: Span[],
    signal: AbortSignal,
    history: string[],
    isSecret = false,
  ): Promise<string | undefined> {
    this.#listen();
    const { stream, isLive } = this.#screen;
    const editor = createInterface({
      input: new PassThrough(),
      output: isSecret ? undefined : stream,
      terminal: true,
      prompt: this.#screen.render(...prompt),
      history,
      historySize: 200,
      signal,
    });
    let rowsAbove = 0;
    const footer: Footer = {
      draw() {
        if (isSecret) return void stream.write(editor.getPrompt());
        // Readline goes back up to where it believes that its prompt began.
        if (isLive) stream.write("\n".repeat(rowsAbove));
        editor.prompt(true);
      },
      erase() {
        rowsAbove = editor.getCursorPos().rows;
        stream.write(isLive ? `${"\u001b[A".repeat(rowsAbove)}\r\u001b[J` : "\n");
      },
    };
    this.#screen.endLine();
    const below = this.#screen.setFooter(footer);
    this.#editor = ({ text, key }) => editor.write(text, key);

    return new Promise((resolve) => {
      editor.once("line", (line) => {
        // The finished line stays on the screen.
        footer.erase = () => {};
        if (isSecret) stream.write("\n");
        resolve(
          line.replace(/\[paste \d+: [^\]]+\]/g, (label) => this.#pastes.get(label) ?? label),
        );
        editor.close();
      });
      editor.once("close", () => {
        this.#editor = undefined;
        this.#screen.setFooter(below);
        resolve(undefined);
      });
    });
  }
}

function isEnter({ key }: Stroke): boolean {
  return key?.name === "return" || key?.name === "enter";
}

// Both leave through "exit", which gives the terminal back as it was.
function hangUp(): void {
  process.exit(129);
}

function terminate(): void {
  process.exit(143);
}
