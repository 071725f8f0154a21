import { getDefaults, Lexer, type Token } from "marked";

// marked is quadratic on some input and recurses on nesting, so it is given a little at a time.
const CHUNK_LENGTH = 16_000;
const MAX_REREADS = 20;
const MAX_INLINE_WORK = 1_000_000;
export const MAX_URL_LENGTH = 2000;

const TOO_DEEP = /^(?:[ \t]*(?:>|[-*+][ \t]|\d+[.)][ \t])){17}|^[ \t]{200}/m;
const TOO_WIDE = /^[ \t>|:]*(?:-[ \t:]*\|[ \t:]*-*?){50}/m;
const FENCE = /^[ \t]{0,16}(`{3,40}(?=[^`]*$)|~{3,40})(.*)/;
const TABLE_RULE = /^(?=.*\|)(?=.*-)[ \t|:-]+\n$/;

class TooCostly extends Error {}

/** Gives up on text that it has to read many times over, as marked does with ragged quotes. */
class MeteredLexer extends Lexer {
  #allowance = 0;

  read(text: string): Token[] | undefined {
    if (text.length > 2 * CHUNK_LENGTH || TOO_DEEP.test(text) || TOO_WIDE.test(text))
      return undefined;
    const queued = this.inlineQueue.length;
    this.#allowance = text.length * MAX_REREADS;
    try {
      return this.blockTokens(text, []);
    } catch (error) {
      if (!(error instanceof TooCostly)) throw error;
      this.inlineQueue.length = queued;
      this.state.top = true;
      return undefined;
    }
  }

  override blockTokens<T extends Token[]>(text: string, into?: T, clipped?: boolean): T {
    this.#allowance -= text.length;
    if (this.#allowance < 0) throw new TooCostly();
    return super.blockTokens(text, into, clipped) as T;
  }
}

/** marked's tokens. What would cost too much to read comes back as written, in `escape` tokens. */
export function tokensOf(markdown: string): Token[] {
  const lexer = new MeteredLexer(getDefaults());
  const chunks = chunksOf(markdown.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n"));
  const tokens = chunks.flatMap((chunk) => lexer.read(chunk) ?? unread(chunk));
  // One long address could otherwise be repeated by thousands of short references.
  for (const [label, { href }] of Object.entries(lexer.tokens.links))
    if (href.length > MAX_URL_LENGTH) delete lexer.tokens.links[label];
  for (const { src, tokens: into } of lexer.inlineQueue) {
    const marks = src.match(/[*_~`[\]<\\(@]|\s{8}/g)?.length ?? 0;
    if (marks * src.length > MAX_INLINE_WORK) into.push(asWritten(src));
    else lexer.inlineTokens(src, into);
  }
  return tokens;
}

function asWritten(text: string): Token {
  return { type: "escape", raw: text, text };
}

/** Tells code from prose, and reads nothing else. */
function unread(text: string): Token[] {
  const runs: { code: boolean; text: string }[] = [];
  let fence = "";
  for (const line of linesOf(text)) {
    const before = fence;
    fence = fenceAfter(line, fence);
    const last = runs.at(-1);
    if (fence !== before) runs.push({ code: fence !== "", text: "" });
    else if (last) last.text += line;
    else runs.push({ code: false, text: line });
  }
  return runs.map(({ code, text: raw }) =>
    code
      ? { type: "code", raw, text: raw.trimEnd() }
      : { type: "paragraph", raw, text: raw, tokens: [asWritten(raw.trim())] },
  );
}

function linesOf(text: string): string[] {
  return text.split(/(?<=\n)/);
}

/** The fence that is open after the line, with its indent, or "". */
function fenceAfter(line: string, open: string): string {
  const [, marks, rest] = FENCE.exec(line) ?? [];
  if (!marks) return open;
  if (!open) return line.slice(0, line.indexOf(marks)) + marks;
  return marks.startsWith(open.trim()) && !rest?.trim() ? "" : open;
}

/** Cuts between blocks where it can. A code block or a table that has to be cut begins again. */
function chunksOf(markdown: string): string[] {
  const chunks: string[] = [];
  let chunk = "";
  let fence = "";
  let header = "";
  let previous = "";
  for (const line of linesOf(markdown)) {
    const between = !fence && !previous.trim() && /^\S/.test(line);
    if (chunk.length + line.length > (between ? CHUNK_LENGTH / 2 : CHUNK_LENGTH)) {
      chunks.push(chunk);
      chunk = fence ? `${fence}\n` : header;
    }
    chunk += line;
    fence = fenceAfter(line, fence);
    if (!line.includes("|")) header = "";
    else if (!header && previous.length + line.length < 2000 && TABLE_RULE.test(line))
      header = previous + line;
    previous = line;
  }
  return [...chunks, chunk];
}
