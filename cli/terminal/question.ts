import type { Decision } from "../../core/api/approvals.ts";
import type { Span } from "./screen.ts";
import type { Note } from "./standing.ts";

export const PROMPT: Span[] = [
  [["bold", "yellow"], "Approve?"],
  ["dim", " y / n [reason] "],
  ["yellow", "› "],
];

export const ANSWER_HELP: Note = ["dim", "Type y to approve or n to refuse, then Enter."];

export function tooTall(rows: number): Note {
  return [
    ["bold", "yellow"],
    `This request is ${rows} rows tall. Scroll up and read all of it first.`,
  ];
}

/** Reads `y`, `yes`, `n`, `no` or `no REASON`. Anything else, `yes but…` included, decides nothing. */
export function parseAnswer(line: string): Omit<Decision, "digest"> | undefined {
  const text = line.trim();
  if (/^y(es)?$/i.test(text)) return { decision: "approve" };
  const refusal = /^no?(?:[\s,.:;]+(.*))?$/is.exec(text);
  return refusal ? { decision: "deny", reason: refusal[1] || undefined } : undefined;
}
