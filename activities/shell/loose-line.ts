import { launches, programName, type Words } from "../../core/policy/commands.ts";

const QUOTING = /\\\n|['"\\]/g;
const REDIRECTION = /(?<!\d)\d*&?[<>]+[&|]?/g;
const BOUNDARY = /\$?[({]|[;&|\n)}`]/;
const INNERMOST = /\$\([^()]*\)|\$\{[^{}]*\}|`[^`]*`/g;
const MAX_NESTING = 8;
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

function split(text: string, fed: boolean): string[][] {
  // A redirection reads as an option, past which a rule's words are looked for.
  const segments = text.replace(QUOTING, "").replace(REDIRECTION, " - ").split(BOUNDARY);
  return segments.flatMap((segment) => {
    const all = segment.split(/[ \t]+/).filter(Boolean);
    const start = all.findIndex((word) => !PREFIX.test(word));
    // Behind `eval`, any word may be the program.
    return start < 0 ? [] : [[...(fed || all[start] === "-" ? ["eval"] : []), ...all.slice(start)]];
  });
}

/** The commands of quoted code, in which a word that is expanded or substituted is not known. */
function guessCode(line: string): Words[] {
  const commands: Words[] = [];
  let text = line;
  for (let depth = 0; depth < MAX_NESTING; depth++) {
    const inner = (text.match(INNERMOST) ?? []).filter((part) => !part.startsWith("${"));
    const outer = text.replace(INNERMOST, "$");
    const done = outer === text;
    for (const words of split(done ? text : inner.join("\n"), false)) {
      commands.push(words.map((word) => (/[$*?[]/.test(programName(word)) ? null : word)));
    }
    if (done) return commands;
    text = outer;
  }
  return [[null]];
}

/**
 * Every command that a line could be hiding, found by ignoring its quotes and nesting. It finds too
 * much rather than too little, so it serves ask and deny rules only, and only for a line that is
 * doubtful or launches something.
 */
export function suspectCommands(line: string, found: Words[]): Words[] {
  const fed = found.some(runsItsInput);
  // Where nothing is launched, quoted text is data, and tree-sitter has marked the unknown words.
  const guessed = found.some(launches) ? guessCode(line) : [];
  return [...split(line.replace(/\$(?=['"])/g, ""), fed), ...guessed, ...(fed ? [[null]] : [])];
}
