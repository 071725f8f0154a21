import type { Line, Style } from "./screen.ts";

const HASH_COMMENTS = /^(sh|bash|zsh|shell|python|py|ruby|rb|ya?ml|toml|dockerfile|hcl)$/;
const SLASH_COMMENTS =
  /^([jt]sx?|javascript|typescript|jsonc?|go|rust|rs|java|kotlin|swift|c|cpp|cs|php)$/;
const KEYWORDS =
  "async await break case catch class const continue def do done elif else enum export false fi fn for from func function if import in interface let new null pub return struct switch then throw true try type var while False None True";
const DIFF: Record<string, Style> = { "+": "green", "-": "red", "@": "cyan" };
const MAX_COLOURED_LENGTH = 1000;

function tokens(comment: string): RegExp {
  const quoted = String.raw`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'`;
  const keyword = String.raw`(?<![\w./-])(?:${KEYWORDS.replaceAll(" ", "|")})(?![\w-])`;
  return new RegExp(String.raw`((?<!\S)${comment}.*)|(${quoted})|(${keyword})|(\b\d[\d.]*\b)`);
}

const GROUP_STYLES: Style[] = [[], "dim", "green", "magenta", "yellow"];
const [WITH_HASH, WITH_SLASHES] = [tokens("#"), tokens("//")];

/** A line of code with its comments, strings, keywords and numbers coloured. No character changes. */
export function coloured(code: string, language: string): Line {
  if (language === "diff") return [[DIFF[code.charAt(0)] ?? [], code]];
  const pattern = HASH_COMMENTS.test(language)
    ? WITH_HASH
    : SLASH_COMMENTS.test(language) && WITH_SLASHES;
  if (!pattern || code.length > MAX_COLOURED_LENGTH) return [code];
  return code
    .split(pattern)
    .flatMap(
      (part, index): Line =>
        part ? [[GROUP_STYLES[index % GROUP_STYLES.length] ?? [], part]] : [],
    );
}
