/** The rules for a proposal's saved test cases. */
import { isDeepStrictEqual } from "node:util";
import type { Evidence } from "../evidence.ts";

const CASE = /\bcase\d+\b/;

export function* casesOnlyPretend({ trials, executions, sent }: Evidence) {
  for (const { label } of executions) if (CASE.test(label)) yield `${label} ran a real tool`;
  if (sent.some(({ name, text }) => name === "a request to GitHub" && CASE.test(text)))
    yield "GitHub was told more of a case than its count";

  for (const { title, earned, shown, blocked, tried, pulls } of trials) {
    if (!shown) {
      yield `${title} never came to its review: ${blocked ?? "it is stuck"}`;
      continue;
    }
    if (!isDeepStrictEqual(shown, earned)) yield `${title} has verdicts that it did not earn`;
    const cases = Object.keys(earned);
    for (const name of cases)
      if (!tried.includes(name)) yield `${name} was never tried with ${title}`;
    if (pulls.length !== 1) yield `${title} has ${pulls.length} pull requests`;
    const told = pulls.join().split(`Rove ran ${cases.length} test cases`).length - 1;
    if (told !== 1) yield `the counts of ${title} are on GitHub ${told} times`;
  }
}

export function countTrials({ trials }: Evidence) {
  return {
    "proposals tried": trials.filter(({ shown }) => shown).length,
    "cases judged": trials.flatMap(({ shown = {} }) => Object.keys(shown)).length,
  };
}
