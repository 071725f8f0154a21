/** Makes text fit for Postgres and for providers, which refuse NUL and lone surrogates. */
export function storable(text: string): string {
  return text.toWellFormed().replaceAll("\0", "␀");
}

/** Cuts to at most `length` UTF-16 units, never inside a character. */
export function head(text: string, length: number): string {
  return text.slice(0, splitsPair(text, length) ? length - 1 : length);
}

/** Keeps at most the last `length` UTF-16 units, never cutting inside a character. */
export function tail(text: string, length: number): string {
  const start = Math.max(0, text.length - length);
  return text.slice(splitsPair(text, start) ? start + 1 : start);
}

function splitsPair(text: string, index: number): boolean {
  return (text.codePointAt(index - 1) ?? 0) > 0xffff;
}

/** One line of at most `length` units, with any cut marked. */
export function excerpt(text: string, length: number): string {
  const line = text.replace(/\s+/g, " ").trim();
  return line.length > length ? `${head(line, length - 1)}…` : line;
}

/** Appends `next` on a line of its own. */
export function joinLines(text: string, next: string): string {
  return text && next && !text.endsWith("\n") ? `${text}\n${next}` : text + next;
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function codePoint(character: string): string {
  const hex = (character.codePointAt(0) ?? 0).toString(16).toUpperCase();
  return `⟨U+${hex.padStart(4, "0")}⟩`;
}

/**
 * Prose or output for a screen: nothing in it can steer a terminal or reorder the text around it.
 * It works character by character, so it is safe on the pieces of a stream.
 */
export function printable(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, codePoint);
}

/** A stranger's words, such as a name, fit to be stored and shown. */
export function oneLine(text: string, length = 80): string {
  return excerpt(printable(storable(text)), length);
}

const INVISIBLE = /(?![\n\t ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800⟨⟩]/gu;

/**
 * Text that someone is asked to approve: every invisible character is spelled out, and padding
 * that would push the rest out of sight is counted instead. The markers cannot be forged, because
 * their own brackets are spelled out too.
 */
export function revealed(text: string): string {
  return text.replace(INVISIBLE, codePoint).replace(/[ \t\n]{3,}/g, (blank) => {
    const breaks = blank.split("\n").length - 1;
    const tabs = blank.split("\t").length - 1;
    const spaces = blank.length - breaks - tabs;
    if (breaks <= 2 && spaces + tabs * 8 <= 64) return blank;
    const counts = Object.entries({ "line break": breaks, tab: tabs, space: spaces })
      .filter(([, count]) => count > 0)
      .map(([noun, count]) => plural(count, noun));
    return `⟨${counts.join(", ")}⟩${breaks > 0 ? "\n" : ""}`;
  });
}

/** Sets apart, for a model, text that nobody in the company vouches for. The text cannot close the tag. */
export function markUntrusted(text: string): string {
  return `<untrusted>\n${text.replace(/<(?=\s{0,8}\/\s{0,8}untrusted)/gi, "&lt;").trimEnd()}\n</untrusted>`;
}

export function overLimit(what: string, limit: number, unit: string): string {
  const amount = unit === "MB" ? limit / 2 ** 20 : limit;
  return `${what} is over the limit of ${amount.toLocaleString("en")} ${unit}.`;
}
