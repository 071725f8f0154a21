import type { z } from "zod";
import { CommandError } from "../errors.ts";
import { Keyboard } from "./keyboard.ts";
import { untilInterrupted } from "./keys.ts";
import type { Choice } from "./menu.ts";
import { type Line, type Screen, stderr, stdout } from "./screen.ts";
import { paragraph } from "./wrap.ts";

/** `current` is what an empty answer stands for. `isExact` keeps the spaces around an answer. */
type Asking<T> = { current?: T; isSecret?: boolean; isExact?: boolean };

/** Questions on a terminal. Ctrl+C or Ctrl+D at any of them ends the command. */
export class Form implements Disposable {
  readonly screen: Screen;
  readonly #keyboard: Keyboard;
  readonly #ifLeft: string;

  /** Undefined when nobody is at a terminal. */
  static open(ifLeft = "Nothing was changed."): Form | undefined {
    const screen = [stdout, stderr].find(({ stream }) => stream.isTTY);
    return process.stdin.isTTY && screen ? new Form(screen, ifLeft) : undefined;
  }

  private constructor(screen: Screen, ifLeft: string) {
    this.screen = screen;
    this.#keyboard = new Keyboard(screen);
    this.#ifLeft = ifLeft;
  }

  heading(text: string): void {
    this.screen.line();
    paragraph(this.screen, ["bold", "cyan"], text);
  }

  /** Asks until the answer fits. */
  async ask<T>(
    label: string,
    hint: string,
    schema: z.ZodType<T>,
    { current, isSecret = false, isExact = false }: Asking<T> = {},
  ): Promise<T> {
    for (;;) {
      using leave = untilInterrupted();
      const line = await this.#keyboard.field(promptOf(label, hint), leave.signal, isSecret);
      if (line === undefined) throw new CommandError(this.#ifLeft);
      const { data, error } = schema.safeParse(
        (isExact ? line.replace(/\n$/, "") : line.trim()) || (current ?? ""),
      );
      if (!error) return data;
      paragraph(this.screen, "yellow", `${error.issues[0]?.message.replace(/^must/, "It must")}.`);
    }
  }

  async choose<T extends Choice>(label: string, choices: T[]): Promise<T> {
    using leave = untilInterrupted();
    const choice = await this.#keyboard.pick(label, choices, leave.signal);
    if (!choice) throw new CommandError(this.#ifLeft);
    this.screen.line(...promptOf(label, ""), choice.label);
    return choice;
  }

  /** Only a yes typed after the question appears counts. */
  async confirm(question: string): Promise<boolean> {
    return /^y(es)?$/i.test((await this.#answer(question)) ?? "");
  }

  /**
   * The same, but it takes a no just as seriously, and asks again after anything else.
   * `introduce` prints what belongs to the question, at the moment when keys begin to count.
   */
  async decide(question: string, introduce?: () => void): Promise<boolean> {
    for (let isFirst = true; ; isFirst = false) {
      const line = await this.#answer(question, isFirst ? introduce : undefined);
      if (line === undefined) throw new CommandError(this.#ifLeft);
      if (/^(y|yes|n|no)$/i.test(line)) return /^y/i.test(line);
      paragraph(this.screen, "dim", "Type y or n, then Enter.");
    }
  }

  [Symbol.dispose](): void {
    this.#keyboard[Symbol.dispose]();
  }

  async #answer(question: string, introduce?: () => void): Promise<string | undefined> {
    using leave = untilInterrupted();
    const prompt = (): Line => {
      introduce?.();
      return promptOf(question, "y / n");
    };
    return (await this.#keyboard.ask(prompt, leave.signal))?.trim();
  }
}

function promptOf(label: string, hint: string): Line {
  return [
    ["bold", label],
    ["dim", hint ? ` ${hint} ` : " "],
    ["cyan", "› "],
  ];
}
