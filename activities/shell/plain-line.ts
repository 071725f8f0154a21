/** The pieces of a word that mean only themselves: no variable, glob, brace or leading tilde. */
const PIECE = String.raw`[\p{L}\p{N}_@%+=:,./^\-]|(?<=\w)[~#]|\\[^\n]|'[^']*'|\$'[^'\\]*'|"(?:[^"\\$\x60]|\\[^\n])*"`;
const WORD = `(?:${PIECE})+`;
/** A word ends only at a blank, an operator or the end. */
const END = String.raw`(?=[ \t\n;&|<>]|$)`;

const PIECES = new RegExp(PIECE, "gu");
const WHOLE_WORD = new RegExp(`^${WORD}$`, "u");

const TOKENS = new RegExp(
  [
    String.raw`[ \t]+(?:\\\n)?|#[^\n]*`,
    `[12]?>&[12]${END}`,
    String.raw`(?:[12&]?>>?|<)[ \t]*(?<target>${WORD})${END}`,
    String.raw`(?<separator>&&|\|\||\|&|[|&;\n])`,
    // Digits before a redirection name a descriptor, and are no word.
    String.raw`(?!\d+[<>])(?<word>${WORD})${END}`,
  ].join("|"),
  "guy",
);

function unquotePiece(piece: string): string {
  if (piece.startsWith("\\")) return piece.slice(1);
  if (piece.startsWith('"')) return piece.slice(1, -1).replace(/\\(["\\$`])/g, "$1");
  return piece.endsWith("'") ? piece.slice(piece.indexOf("'") + 1, -1) : piece;
}

/** The value that bash gives a word, or null if only running it would tell. */
export function unquote(word: string): string | null {
  return WHOLE_WORD.test(word) ? word.replace(PIECES, unquotePiece) : null;
}

/** Reads a line made only of literal words, chains, pipes and simple redirections; else undefined. */
export function readPlainLine(
  line: string,
): { commands: string[][]; redirects: boolean } | undefined {
  const commands: string[][] = [[]];
  let redirects = false;
  let length = 0;
  for (const { 0: token, groups = {} } of line.matchAll(TOKENS)) {
    length += token.length;
    if (groups.separator) commands.push([]);
    if (groups.word) commands.at(-1)?.push(groups.word.replace(PIECES, unquotePiece));
    if (groups.target) redirects ||= groups.target !== "/dev/null";
  }
  const assigns = commands.some(([program]) => program?.includes("="));
  return length === line.length && !assigns
    ? { commands: commands.filter((words) => words.length > 0), redirects }
    : undefined;
}
