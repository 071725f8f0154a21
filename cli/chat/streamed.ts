/** What to print next. With `isRestart`, it replaces what was printed, which proved to be wrong. */
export type Progress = { text: string; isRestart: boolean };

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

  add(offset: number, piece: string): Progress {
    // Past a gap, wait for the text to come again from its start, or whole.
    if (offset <= this.#received.length) this.#received = this.#received.slice(0, offset) + piece;
    // Half of a CRLF or of a surrogate pair would print differently from the whole.
    const ready = /[\r\ud800-\udbff]/.test(this.#received.slice(-1))
      ? this.#received.slice(0, -1)
      : this.#received;
    return this.#printed.startsWith(ready) ? { text: "", isRestart: false } : this.finish(ready);
  }

  /** Takes the text as it finally stands. */
  finish(text: string): Progress {
    const isRestart = !text.startsWith(this.#printed);
    const fresh = isRestart ? text : text.slice(this.#printed.length);
    this.#printed = text;
    return { text: fresh, isRestart };
  }
}

/**
 * The part of a call's result that its live output did not show. A long result is cut differently
 * from the live output, and Rove adds lines of its own, so the two are compared line by line.
 */
export function unprinted(printed: string, result: string): string {
  if (result.startsWith(printed)) return result.slice(printed.length);
  const seen = new Set(printed.split("\n"));
  const fresh = result.split("\n").filter((line) => !seen.has(line));
  return (printed.endsWith("\n") || fresh.length === 0 ? "" : "\n") + fresh.join("\n");
}
