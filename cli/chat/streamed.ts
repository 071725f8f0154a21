/** What to print next. With `isRestart`, it replaces what was printed, which proved to be wrong. */
export type Fresh = { text: string; isRestart: boolean };

/**
 * A text that arrives in pieces, and arrives again after a reconnect or a retry. A terminal cannot
 * take anything back, so this works out which part has not been printed yet.
 */
export class Streamed {
  #received = "";
  #printed = "";

  get printed(): string {
    return this.#printed;
  }

  add(offset: number, piece: string): Fresh {
    // Past a gap, wait for the text to come again from its start, or whole.
    if (offset <= this.#received.length) this.#received = this.#received.slice(0, offset) + piece;
    // Half of a CRLF or of a surrogate pair would print differently from the whole.
    const ready = /[\r\ud800-\udbff]/.test(this.#received.slice(-1))
      ? this.#received.slice(0, -1)
      : this.#received;
    return this.#printed.startsWith(ready) ? { text: "", isRestart: false } : this.finish(ready);
  }

  /** Takes the text as it finally stands. */
  finish(text: string): Fresh {
    const isRestart = !text.startsWith(this.#printed);
    const fresh = isRestart ? text : text.slice(this.#printed.length);
    this.#printed = text;
    return { text: fresh, isRestart };
  }
}

/** The line that stands for the middle of a long result; see `createBoundedText`. */
const CUT = /\n\[… ([\d,]+) characters? left out …\]\n/g;

/** The part of a call's result that its live output, which may reach past the cut, did not show. */
export function unprinted(printed: string, result: string): string {
  if (result.startsWith(printed)) return result.slice(printed.length);
  const newLine = printed.endsWith("\n") ? "" : "\n";
  // The output may quote such a line, but the real one is not in the live output.
  const cut = [...result.matchAll(CUT)].find((each) => !printed.startsWith(each[0], each.index));
  if (!cut) return newLine + result;
  const end = result.slice(cut.index + cut[0].length);
  const endOffset = cut.index + Number(cut[1]?.replaceAll(",", ""));
  const shown = printed.slice(endOffset);
  const joinsUp = printed.length >= endOffset && end.startsWith(shown);
  return joinsUp ? end.slice(shown.length) : `${newLine}[… some output left out …]\n${end}`;
}
