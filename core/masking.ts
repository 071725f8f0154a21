import { storable } from "./text.ts";

export const MASK = "[secret]";

/** Shorter values are placeholders such as "none", and masking them would shred ordinary text. */
const MIN_SECRET_LENGTH = 6;

export type Scrubber = {
  /** Takes the next piece of a text and gives what is safe to pass on so far. */
  push(piece: string): string;
  /** Gives what was held back. */
  end(): string;
};

/**
 * Makes a stream of text storable and masks known secrets in it, however it is cut: an ending that
 * could be the start of a secret, or half a character, waits for the next piece.
 */
export function createScrubber(secrets: string[]): Scrubber {
  const spellings = secrets
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH)
    .flatMap((secret) => [secret, encodeURIComponent(secret), JSON.stringify(secret).slice(1, -1)]);
  const values = [...new Set(spellings)].sort((a, b) => b.length - a.length);
  const escaped = values.map((value) => value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const pattern = new RegExp(escaped.join("|") || "(?!)", "g");
  let held = "";

  function undecidedFrom(text: string, from: number): number {
    const earliest = Math.max(from, text.length - (values[0]?.length ?? 1));
    for (let index = earliest; index < text.length; index++) {
      const rest = text.slice(index);
      if (/^[\ud800-\udbff]$/.test(rest)) return index;
      if (values.some((value) => value.length > rest.length && value.startsWith(rest)))
        return index;
    }
    return text.length;
  }

  return {
    push(piece) {
      const text = held + piece;
      let safe = "";
      let cursor = 0;
      let limit = undecidedFrom(text, 0);
      for (const match of text.matchAll(pattern)) {
        if (match.index >= limit) break;
        safe += text.slice(cursor, match.index) + MASK;
        cursor = match.index + match[0].length;
        if (cursor > limit) limit = undecidedFrom(text, cursor);
      }
      held = text.slice(limit);
      return storable(safe + text.slice(cursor, limit));
    },
    end() {
      const rest = held;
      held = "";
      return storable(rest.replace(pattern, MASK));
    },
  };
}

/** The same for a whole text. */
export function scrub(text: string, secrets: string[]): string {
  const scrubber = createScrubber(secrets);
  return scrubber.push(text) + scrubber.end();
}
