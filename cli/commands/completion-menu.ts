import { Argument, type Command } from "commander";
import type { Shell } from "./completion.ts";

const SHELLS: Shell[] = ["bash", "zsh", "fish", "powershell"];

const HOW = `
Add one line to your shell's startup file:
  bash        eval "$(rove completion bash)"
  zsh         eval "$(rove completion zsh)"    (after compinit)
  fish        rove completion fish | source
  powershell  rove completion powershell | Out-String | Invoke-Expression`;

export function addCompletionCommand(program: Command): void {
  program
    .command("completion")
    .description("print the script that completes commands in a shell")
    .addArgument(new Argument("<shell>", "the shell").choices(SHELLS))
    .addHelpText("after", HOW)
    .action(async (shell: Shell) =>
      (await import("./completion.ts")).printCompletion(program, shell),
    );
}
