import type { Shell } from "../shell/shell.ts";
import { createRunCommand } from "./run-command.ts";
import type { Tool } from "./tool.ts";

export function createTools(shell: Shell): Tool[] {
  const [safest] = shell.levels;
  return safest ? [createRunCommand(shell, safest)] : [];
}
