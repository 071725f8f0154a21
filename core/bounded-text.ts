import { head, plural, tail } from "./text.ts";

/** How much of a long output is kept from each end. */
export const KEPT_LENGTH = 12_000;

export type BoundedText = { add(piece: string): void; text(): string };

/** Collects text of any length in fixed memory: its head, its tail, and a count of the rest. */
export function createBoundedText(): BoundedText {
  let start = "";
  let end = "";
  let length = 0;
  return {
    add(piece) {
      const taken = end === "" ? head(piece, KEPT_LENGTH - start.length) : "";
      start += taken;
      end = tail(end + piece.slice(taken.length), KEPT_LENGTH);
      length += piece.length;
    },
    text() {
      const omitted = length - start.length - end.length;
      return omitted === 0
        ? start + end
        : `${start}\n[… ${plural(omitted, "character")} left out …]\n${end}`;
    },
  };
}

export function bounded(text: string): string {
  const collected = createBoundedText();
  collected.add(text);
  return collected.text();
}
