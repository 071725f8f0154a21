import { createInterface, emitKeypressEvents, type Key } from "node:readline";
import { PassThrough } from "node:stream";
import type { Stroke } from "./editor.ts";
import type { Screen } from "./screen.ts";

/** An arrow key starts with the byte of Esc, which counts as Esc once nothing has followed for this long. */
const ESCAPE_MS = 100;

const MARK_PASTES = "\u001b[?2004h";
const UNMARK_PASTES = "\u001b[?2004l";
/** From terminals that tell it apart from Enter. */
const SHIFT_ENTER = "\u001b[13;2u";

/** Holds the terminal in raw mode, and turns what comes from it into strokes. */
export class Keys implements Disposable {
  readonly #screen: Screen;
  readonly #deliver: (stroke: Stroke) => void;
  readonly #decoded = new PassThrough();
  #pasting: string | undefined;
  /** Plain characters that came together, which go on as one stroke. */
  #run = "";
  #endsBurst = false;

  constructor(screen: Screen, deliver: (stroke: Stroke) => void) {
    this.#screen = screen;
    this.#deliver = deliver;
    const timing = createInterface({ input: new PassThrough(), escapeCodeTimeout: ESCAPE_MS });
    emitKeypressEvents(this.#decoded, timing);
    this.#decoded.on("keypress", this.#onKey);
    process.stdin.on("data", this.#onData).on("end", hangUp).on("error", hangUp).resume();
    process.on("exit", this.#release).on("SIGTERM", terminate);
    this.#capture();
  }

  get isPasting(): boolean {
    return this.#pasting !== undefined;
  }

  [Symbol.dispose](): void {
    this.#release();
    process.stdin.off("data", this.#onData).off("end", hangUp).off("error", hangUp).pause();
    process.off("exit", this.#release).off("SIGTERM", terminate);
  }

  #capture(): void {
    process.stdin.setRawMode(true);
    if (this.#screen.isLive) this.#screen.stream.write(MARK_PASTES);
  }

  readonly #release = (): void => {
    this.#screen.setFooter(undefined);
    if (this.#screen.isLive) this.#screen.stream.write(UNMARK_PASTES);
    process.stdin.setRawMode(false);
  };

  readonly #onData = (bytes: Buffer): void => {
    this.#decoded.emit("data", bytes.subarray(0, -1));
    this.#endsBurst = bytes.length > 1;
    this.#decoded.emit("data", bytes.subarray(-1));
    this.#endsBurst = false;
    this.#endRun();
  };

  #endRun(): void {
    const text = this.#run;
    this.#run = "";
    if (text) this.#deliver({ text, key: {} });
  }

  readonly #onKey = (text: string | undefined, key: Key): void => {
    if (!this.isPasting && text && /^\P{Cc}$/u.test(text)) {
      this.#run += text;
      return;
    }
    this.#endRun();
    if (key.ctrl && key.name === "c") this.#pasting = undefined;
    if (key.name === "paste-start") {
      this.#pasting = "";
    } else if (key.name === "paste-end") {
      const pasted = this.#pasting ?? "";
      this.#pasting = undefined;
      this.#deliver({ text: pasted });
    } else if (this.#pasting !== undefined) {
      this.#pasting += key.sequence ?? "";
    } else if (key.ctrl && key.name === "z") {
      this.#suspend();
    } else if (key.sequence === SHIFT_ENTER) {
      this.#deliver({ text: "", key: { name: "return", meta: true } });
    } else if (key.name === "enter" && this.#endsBurst) {
      // Not Ctrl+J, but the end of a line that was typed before raw mode began.
      this.#deliver({ text: "", key: { name: "return" } });
    } else {
      this.#deliver({ text: text ?? "", key });
    }
  };

  /** Raw mode turns off the terminal's own handling of Ctrl+Z. */
  #suspend(): void {
    if (process.platform === "win32") return;
    const footer = this.#screen.setFooter(undefined);
    this.#release();
    process.kill(0, "SIGTSTP");
    this.#capture();
    this.#screen.setFooter(footer);
  }
}

/** Does what Ctrl+C does outside raw mode. On Windows, a signal would end the process unheard. */
export function interrupt(): void {
  if (!process.emit("SIGINT", "SIGINT")) process.exit(130);
}

/** A signal that aborts at Ctrl+C, which until disposal does not end the program. */
export function untilInterrupted(): Disposable & { signal: AbortSignal } {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  process.on("SIGINT", abort);
  return { signal: controller.signal, [Symbol.dispose]: () => void process.off("SIGINT", abort) };
}

// Both leave through "exit", which gives the terminal back as it was.
function hangUp(): void {
  process.exit(129);
}

function terminate(): void {
  process.exit(143);
}
