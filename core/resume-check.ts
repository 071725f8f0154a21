import { claimsIn, quantitiesIn } from "./resume-numbers.ts";
import { unfoundedNames } from "./resume-technologies.ts";

/** As in "1. ", "### 2) " and "**Project 3: ". Version 3.1 and the year 2024 are no numbering. */
const NUMBERING = /^([ \t>#*_+-]{0,20})(?:project \d{1,2}\b[.:)]?|\(?\d{1,2}[.)](?=[ *_]))/gim;

function wording(markdown: string): string {
  return markdown
    .normalize("NFKC")
    .replace(/\r\n?/g, "\n")
    .replace(/[‐‑]/g, "-")
    .replace(NUMBERING, "$1");
}

/**
 * The numbers and technologies in a draft that no summary contains, each once. The job description
 * is no ground for anything: it only tells which words name a technology.
 */
export function findInventions(
  draft: string,
  summaries: string[],
  jobDescription: string,
): string[] {
  const [text, source] = [wording(draft), wording(summaries.join("\n\n"))];
  const claims = claimsIn(source);
  const numbers = quantitiesIn(text)
    .filter(({ value, unit }) => !claims.has(value + unit))
    .map(({ written }) => written);
  return [...new Set([...numbers, ...unfoundedNames(text, source, wording(jobDescription))])];
}
