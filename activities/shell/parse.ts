import type { ShellLine } from "../../core/policy/commands.ts";
import { readPlainLine } from "./plain-line.ts";
import { readSyntax } from "./syntax.ts";

/**
 * tree-sitter finds every command, which is what ask and deny rules need. But it is lenient where
 * bash is not, so a line is beyond doubt only if a strict reader of plain lines finds the same words.
 */
export async function parseShell(line: string): Promise<ShellLine> {
  const { commands, embedded, doubt } = await readSyntax(line);
  const plain = readPlainLine(line);
  if (
    !doubt &&
    commands.length > 0 &&
    plain &&
    JSON.stringify(plain.commands) === JSON.stringify(commands)
  ) {
    return { commands, embedded, redirects: plain.redirects };
  }
  return {
    commands,
    embedded: [...embedded, ...(plain?.commands ?? [])],
    redirects: false,
    doubt: doubt ?? "is more than plain words, pipes and chains",
  };
}
