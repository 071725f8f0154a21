import { launches, type ShellLine } from "../../core/policy/commands.ts";
import { suspectCommands } from "./loose-line.ts";
import { readPlainLine } from "./plain-line.ts";
import { readSyntax } from "./syntax.ts";

/**
 * tree-sitter finds every command, which is what ask and deny rules need. But it is lenient where
 * bash is not, so a line is beyond doubt only if a strict reader of plain lines finds the same words.
 */
export async function parseShell(line: string): Promise<ShellLine> {
  const { commands, blind, doubt } = await readSyntax(line);
  const plain = readPlainLine(line);
  const agreed =
    !doubt && commands.length > 0 && JSON.stringify(plain?.commands) === JSON.stringify(commands);
  const suspected = agreed && !commands.some(launches) ? [] : suspectCommands(line, commands);
  if (agreed && plain) return { commands, suspected, redirects: plain.redirects };
  return {
    commands,
    suspected: [...suspected, ...(plain?.commands ?? []), ...(blind ? [[null]] : [])],
    redirects: false,
    doubt: doubt ?? "is more than plain words, pipes and chains",
  };
}
