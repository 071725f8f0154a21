import { launches, programName, type Words } from "../../core/policy/commands.ts";

const QUOTING = /\\\n|\$?['"]|\\/g;
const REDIRECTION = /(?<!\d)\d*(?:[<>]&[\d-]+|&?(?:<<[<-]?|<>|>[>|&]?|<)[ \t]*[^\s;&|()`<>]+)/g;
const BOUNDARY = /\$?[({]|[;&|\n)}`]/;
/** What may stand before a command's program. */
const PREFIX = /^(\w+\+?=.*|!|if|then|elif|else|while|until|do)$/;

/** A shell with no script and no `-c` runs whatever is fed to it. */
function runsItsInput(words: Words): boolean {
  const shell = words.findLastIndex((word) =>
    /^(r?ba|a|da|m?k|z|t?c|fi)?sh$|^(source|\.)$/.test(programName(word ?? "")),
  );
  if (shell < 0 || !launches(words) || (shell > 0 && !words[shell]?.endsWith("sh"))) return false;
  const rest = words.slice(shell + 1);
  return (
    rest.includes("-s") ||
    rest.every((word) => word === null || /^-(?!\w*c)|^\/dev\/|^\/proc\//.test(word))
  );
}

/**
 * Every command that a line could be hiding, found by ignoring its quotes and nesting. It finds too
 * much rather than too little, so it serves ask and deny rules only, and only for a line that is
 * doubtful or launches something.
 */
export function suspectCommands(line: string, found: Words[]): Words[] {
  const launching = found.some(launches);
  const fed = found.some(runsItsInput);
  const segments = line.replace(QUOTING, "").replace(REDIRECTION, " ").split(BOUNDARY);
  const suspects = segments.flatMap((segment): Words[] => {
    const all = segment.split(/\s+/).filter(Boolean);
    const start = all.findIndex((word) => !PREFIX.test(word));
    // Where nothing is launched, quoted text is data, and tree-sitter has marked the unknown words.
    const words = all
      .slice(start)
      .map((word) => (launching && /[$*?[]/.test(programName(word)) ? null : word));
    return start < 0 ? [] : [fed ? ["eval", ...words] : words];
  });
  return fed ? [...suspects, [null]] : suspects;
}
