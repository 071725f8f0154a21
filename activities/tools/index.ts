import type { Db } from "../../db/database.ts";
import type { Shell } from "../shell/shell.ts";
import { createReadOutput } from "./read-output.ts";
import { createRunCommand } from "./run-command.ts";
import type { Tool } from "./tool.ts";

export function createTools(shell: Shell, db: Db): Tool[] {
  const [safest] = shell.levels;
  return [...(safest ? [createRunCommand(shell, safest)] : []), createReadOutput(db)];
}
