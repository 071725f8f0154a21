// Each search stems these words itself. Postgres's own parser keeps paths whole and cannot split Chinese.

const UNSPACED = /([\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}ー]+)/u;
const COMPOUND = /[\p{L}\p{M}\p{N}]+(?:[-_./:@\\]{1,3}[\p{L}\p{M}\p{N}]+)*/gu;
const MAX_WORD_LENGTH = 100;

function folded(text: string): string {
  return text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f\u00ad]/g, "")
    .normalize()
    .toLowerCase()
    .replaceAll("ß", "ss");
}

/** Neighbours joined. Two numbers keep a mark between them, or 1.23 would be 12.3. */
function pairsOf(parts: string[]): string[] {
  return parts.slice(1).map((part, index) => {
    const before = parts[index] ?? "";
    return before + (/\d$/.test(before) && /^\d/.test(part) ? "x" : "") + part;
  });
}

function spacedWords(text: string): string[] {
  return (text.match(COMPOUND) ?? []).flatMap((compound) => {
    const parts = compound.split(/[-_./:@\\]+/);
    return [...parts, ...pairsOf(parts)];
  });
}

/**
 * What a text is indexed and searched by. `payments-api` gives its parts and `paymentsapi`, so that the
 * name itself outranks its words. A script without spaces gives its characters and their pairs.
 */
export function wordsOf(text: string): string[] {
  return folded(text)
    .split(UNSPACED)
    .flatMap((piece, index) =>
      index % 2 === 0
        ? spacedWords(piece)
        : [...pairsOf([...piece]), ...(piece.match(/\p{sc=Han}/gu) ?? [])],
    )
    .filter((word) => word.length <= MAX_WORD_LENGTH);
}
