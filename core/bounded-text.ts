import { head, plural, tail } from "./text.ts";
import { CHARACTERS_PER_TOKEN } from "./usage.ts";

/** How much of a long output is kept from each end. */
export const KEPT_LENGTH = 12_000;

/** A model is never given less of a text than this, so a shorter one needs no stored copy. */
export const MIN_EXCERPT_LENGTH = 1000;

/** How much of one result a model is given at once: an eighth of its window at most. */
export function excerptLengthFor(windowTokens: number | null | undefined): number {
  const eighth = ((windowTokens ?? Number.POSITIVE_INFINITY) * CHARACTERS_PER_TOKEN) / 8;
  return Math.floor(Math.max(MIN_EXCERPT_LENGTH, Math.min(2 * KEPT_LENGTH + 500, eighth)));
}

export type BoundedText = { add(piece: string): void; text(): string };

/** Collects text of any length in fixed memory: its head, its tail, and a count of the rest. */
export function createBoundedText(headLength = KEPT_LENGTH, tailLength = KEPT_LENGTH): BoundedText {
  let start = "";
  let end = "";
  let length = 0;
  return {
    add(piece) {
      const taken = end === "" ? head(piece, headLength - start.length) : "";
      start += taken;
      end += piece.slice(taken.length);
      // Trimming only now and then keeps the time linear when the tail is long.
      if (end.length > 2 * tailLength) end = tail(end, tailLength + 1);
      length += piece.length;
    },
    text() {
      const kept = tail(end, tailLength);
      const omitted = length - start.length - kept.length;
      return omitted === 0
        ? start + kept
        : `${start}\n[… ${plural(omitted, "character")} left out …]\n${kept}`;
    },
  };
}

export function bounded(text: string): string {
  const collected = createBoundedText();
  collected.add(text);
  return collected.text();
}
