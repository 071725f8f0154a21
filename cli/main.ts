import type { ChatOptions } from "./commands/chat.ts";
import { CommandError, isExpected } from "./errors.ts";
import { createProgram } from "./program.ts";
import { endWhenOutputCloses, stderr } from "./terminal/screen.ts";

const program = createProgram()
  .allowExcessArguments()
  .action(async (options: ChatOptions) => {
    // A word that names no command is a mistake, and a program with no action of its own says which.
    if (program.args.length > 0) createProgram().parse(["--", ...program.args], { from: "user" });
    else await (await import("./commands/chat.ts")).chatInFolder(options);
  });

endWhenOutputCloses(true);
try {
  await program.parseAsync();
} catch (error) {
  if (!isExpected(error)) throw error;
  for (const line of error instanceof CommandError ? error.lines : [error.message])
    stderr.line(["red", line]);
  await stderr.flushed();
  process.exit(1);
}
