import type { z } from "zod";
import { CommandError } from "../errors.ts";
import { Keyboard } from "./keyboard.ts";
import { type Screen, type Span, stderr, stdout } from "./screen.ts";
import { paragraph } from "./wrap.ts";

/** Questions on a terminal. Ctrl+C or Ctrl+D at any of them ends the command. */
export class Form implements Disposable {
  readonly #screen: Screen;
  readonly #keyboard: Keyboard;
  readonly #leave = new AbortController();
  readonly #interrupt = (): void => this.#leave.abort();

  /** Undefined when nobody is at a terminal. */
  static open(): Form | undefined {
    const screen = [stdout, stderr].find(({ stream }) => stream.isTTY);
    return process.stdin.isTTY && screen ? new Form(screen) : undefined;
  }

  private constructor(screen: Screen) {
    this.#screen = screen;
    this.#keyboard = new Keyboard(screen);
    process.on("SIGINT", this.#interrupt);
  }

  /** Asks until the answer fits. An empty one stands for `current`, if there is one. */
  async ask<T>(
    label: string,
    hint: string,
    schema: z.ZodType<T>,
    { current, isSecret = false }: { current?: T; isSecret?: boolean } = {},
  ): Promise<T> {
    const prompt: Span[] = [
      ["bold", label],
      ["dim", ` ${hint} `],
      ["cyan", "› "],
    ];
    for (;;) {
      const line = await this.#keyboard.field(prompt, this.#leave.signal, isSecret);
      if (line === undefined) throw new CommandError("Nothing was changed.");
      const { data, error } = schema.safeParse(line.trim() || (current ?? ""));
      if (!error) return data;
      paragraph(this.#screen, "yellow", `${error.issues[0]?.message}.`);
    }
  }

  /** Only a yes typed after the question appears counts. */
  async confirm(question: string): Promise<boolean> {
    const prompt: Span[] = [
      ["bold", question],
      ["dim", " y / n "],
      ["cyan", "› "],
    ];
    const line = await this.#keyboard.ask(() => prompt, this.#leave.signal);
    return /^y(es)?$/i.test(line?.trim() ?? "");
  }

  [Symbol.dispose](): void {
    process.off("SIGINT", this.#interrupt);
    this.#keyboard[Symbol.dispose]();
  }
}
