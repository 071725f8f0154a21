/** What `rove proposals` and `rove cases` share. */
import { revealed } from "../../core/text.ts";
import { CommandError } from "../errors.ts";
import { type Style, stdout } from "../terminal/screen.ts";

export function parseNumber(given: string, noun: string, lister: string): number {
  const number = Number(/^#?([1-9]\d{0,8})$/.exec(given.trim())?.[1]);
  if (!number) throw new CommandError(`Expected a ${noun}'s number, as \`${lister}\` lists it.`);
  return number;
}

export function heading(text: string): void {
  stdout.line();
  stdout.line(["bold", text]);
}

/** The margin keeps the lines of a skill, a result or an answer from passing for Rove's own. */
export function showLines(text: string, styles: Record<string, Style> = {}): void {
  for (const line of text.trimEnd().split(/\r?\n/))
    stdout.line(["dim", "│ "], [styles[line.charAt(0)] ?? [], revealed(line)]);
}
