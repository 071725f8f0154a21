import { readShellFacts } from "../../db/replicas.ts";
import type { Basics } from "../services.ts";
import { runCommand, type Shell } from "../shell/shell.ts";
import type { Source } from "./catalog.ts";
import { createReadOutput } from "./read-output.ts";
import { createRunCommand } from "./run-command.ts";

/** The tools that every installation has. A replica with no shell describes commands as the workers do. */
export function builtInSource(
  shell: Shell | undefined,
  basics: Pick<Basics, "db" | "log">,
): Source {
  const { db } = basics;
  return async () => {
    const facts = shell?.facts ?? (await readShellFacts(db));
    const [safest] = facts.levels;
    const commands =
      safest &&
      createRunCommand(facts, safest, (command, run) => {
        if (!shell) throw new Error("Only a worker runs commands");
        return runCommand(shell, command, run, basics);
      });
    return { ownTools: [...(commands ? [commands] : []), createReadOutput(db)] };
  };
}
