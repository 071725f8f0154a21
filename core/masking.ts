import { escapeRegExp, storable } from "./text.ts";

export const MASK = "[secret]";

/** Keys and passwords that everybody knows. Masking one would protect nothing and shred ordinary text. */
const PLACEHOLDER =
  /^(.{0,5}|ollama|lm-?studio|llama(\.?cpp|-?file)?|localai|litellm|(sk-)?no(t|-key)?[-_ ]?(needed|required|used)|api[-_]?key|placeholder|anything|default|unused|postgres(ql)?|password|secret|changeme|example|temporal)$/is;

/** So short a start tells nothing of a secret, and ordinary words end that way all the time. */
const HARMLESS_LENGTH = 3;

export type Masker = {
  /** Takes the next piece of a text and gives what is safe to pass on so far. */
  push(piece: string): string;
  /** For a pause in the stream: gives the held ending if it is harmless. The rest is still masked. */
  pause(): string;
  /** Gives what was held back. */
  end(): string;
};

/**
 * Makes a stream of text storable and masks known secrets in it, however it is cut: an ending that
 * could be the start of a secret, or half a character, waits for the next piece.
 */
export function createMasker(secrets: string[]): Masker {
  const spellings = secrets
    .filter((secret) => !PLACEHOLDER.test(secret))
    .flatMap((secret) => [secret, encodeURIComponent(secret), JSON.stringify(secret).slice(1, -1)]);
  const values = [...new Set(spellings)].sort((a, b) => b.length - a.length);
  const pattern = new RegExp(values.map(escapeRegExp).join("|") || "(?!)", "g");
  let held = "";
  /** How much of `held` a pause has already given out. */
  let given = 0;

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

  function take(text: string, findLimit: (text: string, from: number) => number): string {
    let safe = "";
    let cursor = 0;
    let limit = findLimit(text, 0);
    const plainUntil = (end: number): string => text.slice(Math.max(cursor, given), end);
    for (const match of text.matchAll(pattern)) {
      if (match.index >= limit) break;
      safe += plainUntil(match.index) + MASK;
      cursor = match.index + match[0].length;
      if (cursor > limit) limit = findLimit(text, cursor);
    }
    safe += plainUntil(limit);
    held = text.slice(limit);
    given = Math.max(0, given - limit);
    return storable(safe);
  }

  return {
    push: (piece) => take(held + piece, undecidedFrom),
    pause() {
      if (held.length > HARMLESS_LENGTH || !held.isWellFormed()) return "";
      const ending = held.slice(given);
      given = held.length;
      return ending;
    },
    end: () => take(held, (text) => text.length),
  };
}

/** The same for whole texts. */
export function maskWith(secrets: string[]): (text: string) => string {
  const masker = createMasker(secrets);
  return (text) => masker.push(text) + masker.end();
}

export function mask(text: string, secrets: string[]): string {
  return maskWith(secrets)(text);
}
