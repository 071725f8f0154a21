import { chord, type Stroke } from "./editor.ts";
import { clipped, widthOf } from "./lines.ts";
import type { Line } from "./screen.ts";

export type Choice = { label: string; detail?: string };

const SHOWN = 8;
const STEPS: Record<string, number> = { up: -1, "ctrl+p": -1, down: 1, "ctrl+n": 1 };

/** A list with one choice marked, which scrolls when it is long. */
export class Menu<T extends Choice> {
  readonly choices: T[];
  #index = 0;

  constructor(choices: T[]) {
    this.choices = choices;
  }

  get marked(): T | undefined {
    return this.choices[this.#index];
  }

  /** False if the key does not move the mark. */
  press(stroke: Stroke): boolean {
    const step = STEPS[chord(stroke)];
    const { length } = this.choices;
    if (!step || length === 0) return false;
    this.#index = (this.#index + step + length) % length;
    return true;
  }

  lines(columns: number): Line[] {
    const { choices } = this;
    const top = Math.max(0, Math.min(this.#index - SHOWN / 2, choices.length - SHOWN));
    const shown = choices.slice(top, top + SHOWN);
    const longest = Math.max(...shown.map(({ label }) => widthOf(label)));
    const longestDetail = Math.max(...shown.map(({ detail = "" }) => widthOf(detail)));
    const room = Math.min(longest, columns - 5 - Math.min(longestDetail, Math.floor(columns / 3)));
    const lines = shown.map((choice): Line => {
      const isMarked = choice === this.marked;
      const label = clipped([[isMarked ? ["bold", "cyan"] : [], choice.label]], room);
      const gap = " ".repeat(Math.max(0, room - widthOf(...label)) + 2);
      const line: Line = [["cyan", isMarked ? "❯ " : "  "], ...label, gap];
      return clipped([...line, ["dim", choice.detail ?? ""]], columns - 1);
    });
    const place: Line = [["dim", `  ${this.#index + 1} of ${choices.length}`]];
    return choices.length > SHOWN ? [...lines, place] : lines;
  }
}
