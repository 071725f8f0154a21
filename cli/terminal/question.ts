import type { Decision } from "../../core/api/approvals.ts";
import { parseMoment } from "./moment.ts";
import type { Span } from "./screen.ts";
import type { Note } from "./standing.ts";

export const PROMPT: Span[] = [
  [["bold", "yellow"], "Approve?"],
  ["dim", " y / n [reason] "],
  ["yellow", "› "],
];

export const ANSWER_HELP: Note = [
  "dim",
  "Type y to approve or n to refuse, then Enter. To have it run later, add a time to come: y 22:00, y sat 2am, y in 2h.",
];

export function tooTall(rows: number): Note {
  return [
    ["bold", "yellow"],
    `This request is ${rows} rows tall. Scroll up and read all of it first.`,
  ];
}

/** Reads `y`, `yes`, `yes TIME`, `n`, `no` or `no REASON`. Anything else, `yes but…` included, decides nothing. */
export function parseAnswer(line: string): Omit<Decision, "digest"> | undefined {
  const text = line.trim();
  if (/^y(es)?$/i.test(text)) return { decision: "approve" };
  const time = /^y(?:es)?[\s,]+(.+)$/is.exec(text)?.[1];
  if (time) {
    try {
      return { decision: "approve", runAt: parseMoment(time).toISOString() };
    } catch {
      return undefined;
    }
  }
  const refusal = /^no?(?:[\s,.:;]+(.*))?$/is.exec(text);
  return refusal ? { decision: "deny", reason: refusal[1] || undefined } : undefined;
}
