import type { Command } from "commander";
import type { ChatOptions } from "./chat.ts";

/** Bare `rove` takes the options of `rove chat`. Its action is in main.ts. */
export function addChatCommands(program: Command): void {
  withChatOptions(program)
    .option("--trust", "let Rove read this folder without asking")
    .hook("preSubcommand", (_, command) => {
      if (Object.keys(program.opts()).length > 0)
        program.error(`error: options go after the command, as in 'rove ${command.name()} --help'`);
    });

  withChatOptions(program.command("chat"))
    .description("talk to Rove without a folder")
    .action(async (options: ChatOptions) => (await import("./chat.ts")).chat(options));
}

function withChatOptions(command: Command): Command {
  return command
    .option("-p, --print <text>", "send one message, print the answer and exit")
    .option("--model <name>", "use this model profile instead of the default")
    .option("--file <path>", "attach a file to the first message; repeat for more", collect);
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
