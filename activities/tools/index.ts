import type { Db } from "../../db/database.ts";
import type { Shell } from "../shell/shell.ts";
import type { Source } from "./catalog.ts";
import { createReadOutput } from "./read-output.ts";
import { createRunCommand } from "./run-command.ts";

/** The tools that every installation has. */
export function builtInSource(shell: Shell, db: Db): Source {
  const [safest] = shell.levels;
  const ownTools = [...(safest ? [createRunCommand(shell, safest, db)] : []), createReadOutput(db)];
  return async () => ({ ownTools });
}
