import type { Command } from "commander";
import type { CheckOptions } from "./policy.ts";

export function addPolicyCommands(program: Command): void {
  const policy = program.command("policy").description("read, replace or try the rules");

  policy
    .command("get")
    .alias("show")
    .description("print the policy as YAML")
    .action(async () => (await import("./policy.ts")).getPolicy());

  policy
    .command("set")
    .description("replace the policy")
    .argument("<file>", "a YAML file, or - for stdin")
    .action(async (file: string) => (await import("./policy.ts")).setPolicy(file));

  policy
    .command("check")
    .description("try a command line, or validate a YAML file")
    .argument("[command|file]", "a command line in quotes, or a YAML file")
    .option("--file <file>", "use this draft instead of the saved policy")
    .option("--role <role>", "as asked for by an admin, approver or member")
    .option("--channel <channel>", "as asked for through web, cli, api or slack")
    .option("--access <level>", "with sandbox, network or host access")
    .option("--tool <name>", "try this tool instead of run_command")
    .option("--input <json>", "the tool's arguments")
    .option("--json", "print the answer as JSON")
    .action(async (argument: string | undefined, options: CheckOptions) =>
      (await import("./policy.ts")).checkPolicy(argument, options),
    );
}
