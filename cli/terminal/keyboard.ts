import { setTimeout as sleep } from "node:timers/promises";
import { Composer, MESSAGE_PROMPT, prompted } from "./composer.ts";
import { chord, Editor, type Stroke } from "./editor.ts";
import { interrupt, Keys } from "./keys.ts";
import { type Choice, Menu } from "./menu.ts";
import type { Footer, Line, Screen } from "./screen.ts";

/** How long the keyboard must rest before a question appears. */
const QUIET_MS = 400;
/** The gap after a question is taken back, so that an answer on its way misses the next one. */
const WITHDRAWN_MS = 1500;

/** Whatever is being asked. `press` calls `finish` once it has its answer. */
type Reader<T> = {
  footer: Footer;
  press(stroke: Stroke, finish: (answer: T | undefined) => void): void;
};

/**
 * Reads the terminal without pause, so that it knows when each key was pressed. Keys pressed while
 * nothing is asked go to the next message, and never reach a question.
 */
export class Keyboard implements Disposable {
  readonly composer = new Composer();
  #onEscape: (() => void) | undefined;
  /** Whether a prompt for messages and commands is on show. */
  isComposing = false;
  readonly #screen: Screen;
  #keys: Keys | undefined;
  #busyUntil = 0;
  #press: ((stroke: Stroke) => void) | undefined;
  #isRedrawDue = false;

  constructor(screen: Screen) {
    this.#screen = screen;
  }

  readonly composerFooter: Footer = () =>
    this.composer.view(this.#screen.columns, this.#screen.rows);

  /** Keeps the composer below the output from now on. */
  showComposer(): void {
    this.#listen();
    this.isComposing = true;
    this.#screen.setFooter(this.composerFooter);
  }

  /** Takes the terminal over, if it has not yet. */
  #listen(): void {
    this.#keys ??= new Keys(this.#screen, (stroke) => this.#deliver(stroke));
  }

  /** A signal that aborts at an Esc that has no menu to close. */
  untilEscape(): Disposable & { signal: AbortSignal } {
    const controller = new AbortController();
    this.#onEscape = () => controller.abort();
    return {
      signal: controller.signal,
      [Symbol.dispose]: () => {
        this.#onEscape = undefined;
      },
    };
  }

  /** Reads a message, starting with what was typed ahead. Undefined after Ctrl+D or an abort. */
  async read(signal: AbortSignal): Promise<string | undefined> {
    const { editor } = this.composer;
    const text = await this.#compose(MESSAGE_PROMPT, this.composerFooter, signal);
    if (!text?.trim()) return text;
    editor.history = [text, ...editor.history.filter((earlier) => earlier !== text)];
    return text;
  }

  /** The same for a field of a form. A secret is never shown. */
  async field(prompt: Line, signal: AbortSignal, isSecret: boolean): Promise<string | undefined> {
    const { editor } = this.composer;
    const footer: Footer = () =>
      prompted(prompt, isSecret ? new Editor() : editor, this.#screen.columns);
    const text = await this.#compose(prompt, footer, signal, { isSecret });
    if (text === undefined) return undefined;
    this.#leaveBehind(prompt, isSecret ? "" : text);
    return editor.expand(text);
  }

  /**
   * Waits for typing to pause, calls `introduce` for the prompt, and reads a line made only of keys
   * pressed from then on. Undefined after Ctrl+D or an abort.
   */
  async ask(introduce: () => Line, signal: AbortSignal): Promise<string | undefined> {
    this.#listen();
    // The first wait also lets keys that are still in the terminal's buffer arrive.
    do await sleep(50);
    while (!signal.aborted && (this.#keys?.isPasting || performance.now() < this.#busyUntil));
    if (signal.aborted) return undefined;
    // An early "y" was meant for this question, so it stays a draft instead of becoming a message.
    this.composer.hold();
    const prompt = introduce();
    const editor = new Editor();
    const echo = this.#echoing(prompt, editor);
    const text = await this.#run<string>(signal, {
      footer: () => prompted(prompt, editor, this.#screen.columns),
      press: (stroke, finish) => {
        if (isEnter(stroke)) finish(editor.text);
        else if (chord(stroke) === "ctrl+d" && !editor.text) finish(undefined);
        else if (chord(stroke) === "escape") this.#onEscape?.();
        else editor.press(stroke, this.#screen.columns);
        echo();
      },
    });
    if (signal.aborted) this.#stayBusy(WITHDRAWN_MS);
    if (text !== undefined) this.#leaveBehind(prompt, text);
    return text && editor.expand(text);
  }

  /** Has one of `choices` picked, with the arrows or by typing a part of it. Undefined after Esc. */
  async pick<T extends Choice>(
    title: string,
    choices: T[],
    signal: AbortSignal,
  ): Promise<T | undefined> {
    const screen = this.#screen;
    const prompt: Line = [
      ["bold", title],
      ["cyan", " › "],
    ];
    if (!screen.isLive) {
      for (const [index, { label, detail = "" }] of choices.entries())
        screen.line(`${index + 1}. ${label}  ${detail}`);
      return choices[Number(await this.ask(() => prompt, signal)) - 1];
    }
    const filter = new Editor();
    let menu = new Menu(choices);
    return this.#run<T>(signal, {
      footer() {
        const { lines, cursor } = prompted(prompt, filter, screen.columns);
        const help = menu.marked ? "↑↓ move · Enter picks · Esc leaves" : "Nothing matches.";
        return { lines: [...lines, ...menu.lines(screen.columns), [["dim", `  ${help}`]]], cursor };
      },
      press(stroke, finish) {
        if (["escape", "ctrl+d"].includes(chord(stroke))) return finish(undefined);
        if (isEnter(stroke)) return menu.marked && finish(menu.marked);
        if (menu.press(stroke)) return;
        filter.press(stroke, screen.columns);
        const part = filter.text.trim().toLowerCase();
        menu = new Menu(choices.filter(({ label }) => label.toLowerCase().includes(part)));
      },
    });
  }

  [Symbol.dispose](): void {
    this.#keys?.[Symbol.dispose]();
    this.#keys = undefined;
  }

  /** `field` is given for a form, where every kind of Enter ends the line. */
  async #compose(
    prompt: Line,
    footer: Footer,
    signal: AbortSignal,
    field?: { isSecret: boolean },
  ): Promise<string | undefined> {
    const { composer } = this;
    const echo = this.#echoing(prompt, field?.isSecret ? new Editor() : composer.editor);
    if (composer.entered.length > 0) return composer.entered.shift();
    return this.#run<string>(signal, {
      footer,
      press: (stroke, finish) => {
        if (chord(stroke) === "ctrl+d" && !composer.editor.text) return finish(undefined);
        if (field && isEnter(stroke)) return finish(composer.editor.take());
        composer.press(stroke, this.#screen.columns);
        if (composer.entered.length > 0) finish(composer.entered.shift());
        else echo();
      },
    });
  }

  #run<T>(signal: AbortSignal, { footer, press }: Reader<T>): Promise<T | undefined> {
    if (signal.aborted) return Promise.resolve(undefined);
    this.#listen();
    const { promise, resolve } = Promise.withResolvers<T | undefined>();
    const below = this.#screen.setFooter(footer);
    const finish = (answer: T | undefined): void => {
      signal.removeEventListener("abort", abort);
      this.#press = undefined;
      this.#screen.setFooter(below);
      this.#screen.endLine();
      resolve(answer);
    };
    const abort = (): void => finish(undefined);
    signal.addEventListener("abort", abort);
    this.#press = (stroke) => press(stroke, finish);
    return promise;
  }

  #deliver(stroke: Stroke): void {
    this.#stayBusy(QUIET_MS);
    if (chord(stroke) === "ctrl+c") interrupt();
    else if (chord(stroke) === "ctrl+l") this.#screen.clear();
    else if (this.#press) this.#press(stroke);
    else if (!this.composer.press(stroke, this.#screen.columns)) this.#onEscape?.();
    if (this.#isRedrawDue) return;
    // Once for all the keys that came together.
    this.#isRedrawDue = true;
    queueMicrotask(() => {
      this.#isRedrawDue = false;
      this.#screen.redraw();
    });
  }

  #stayBusy(durationMs: number): void {
    this.#busyUntil = Math.max(this.#busyUntil, performance.now() + durationMs);
  }

  /** An answered question stays on the screen. */
  #leaveBehind(prompt: Line, text: string): void {
    if (!this.#screen.isLive) return;
    const answer = new Editor();
    answer.set(text);
    for (const line of prompted(prompt, answer, this.#screen.columns).lines)
      this.#screen.line(...line);
  }

  /** A terminal that cannot move its cursor gets the prompt now, and the text as it grows. */
  #echoing(prompt: Line, editor: Editor): () => void {
    const screen = this.#screen;
    let shown: string | undefined;
    function echo(): void {
      if (screen.isLive) return;
      if (shown === undefined || !editor.text.startsWith(shown)) {
        screen.endLine();
        screen.write(...prompt, editor.text);
      } else screen.write(editor.text.slice(shown.length));
      shown = editor.text;
    }
    echo();
    return echo;
  }
}

function isEnter(stroke: Stroke): boolean {
  return ["return", "enter"].includes(chord(stroke));
}
