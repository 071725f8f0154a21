import { Argument, Command, InvalidArgumentError, Option } from "commander";
import manifest from "../package.json" with { type: "json" };
import type { ApprovalsOptions } from "./commands/approvals.ts";
import type { ExportOptions, VerifyOptions } from "./commands/audit.ts";
import type { ChatOptions } from "./commands/chat.ts";
import type { EditOptions } from "./commands/decide.ts";
import type { CheckOptions } from "./commands/policy.ts";
import { CommandError, isExpected } from "./errors.ts";
import { endWhenOutputCloses, stderr } from "./terminal/screen.ts";

// Each command is imported when it runs, so that `--help` loads little more than commander.
const program = new Command("rove")
  .description("Talk to your company's Rove, and approve what it does.")
  .version(manifest.version)
  .configureOutput({ writeErr: (text) => stderr.write(text) })
  .addHelpText("after", "\nSet ROVE_URL and ROVE_TOKEN to work without `rove login`.");

program
  .command("chat")
  .description("talk to Rove, and answer its requests as they come")
  .option("-p, --print <text>", "send one message, print the answer and exit")
  .option("--model <name>", "use this model profile instead of the default")
  .action(async (options: ChatOptions) => (await import("./commands/chat.ts")).chat(options));

program
  .command("approvals")
  .description("list the requests and unknown outcomes that wait")
  .option("--history", "list settled requests instead, with their outcomes")
  .addOption(
    new Option("--limit <count>", "how far back the history goes (default: 20)")
      .argParser(wholeNumber)
      .implies({ history: true }),
  )
  .option("--json", "print them as JSON")
  .action(async (options: ApprovalsOptions) =>
    (await import("./commands/approvals.ts")).listApprovals(options),
  );

program
  .command("approve")
  .description("vote to let a request run")
  .argument("<id>", "the request's id, or the start of it")
  .option("--digest <digest>", "approve only the action whose digest starts with this")
  .action(async (id: string, options: { digest?: string }) =>
    (await import("./commands/decide.ts")).approve(id, options),
  );

program
  .command("deny")
  .description("refuse a request")
  .argument("<id>", "the request's id, or the start of it")
  .option("--reason <text>", "tell the model why")
  .action(async (id: string, options: { reason?: string }) =>
    (await import("./commands/decide.ts")).deny(id, options),
  );

program
  .command("edit")
  .description("change a request, which voids its votes")
  .argument("<id>", "the request's id, or the start of it")
  .option("--command <text>", "replace the command, and keep the other arguments")
  .addOption(new Option("--input <json>", "replace all the arguments").conflicts("command"))
  .action(async (id: string, options: EditOptions) =>
    (await import("./commands/decide.ts")).edit(id, options),
  );

program
  .command("resolve")
  .description("answer an unknown outcome")
  .argument("<call>", "the call's id, or the start of it")
  .addArgument(new Argument("<answer>", "what you found").choices(["happened", "not-happened"]))
  .option("--note <text>", "tell the model and the record more")
  .action(async (call: string, answer: string, { note }: { note?: string }) =>
    (await import("./commands/resolve.ts")).resolve(call, answer === "happened", note),
  );

program
  .command("freeze")
  .description("stop all tools until an admin lifts it")
  .option("--reason <text>", "tell everyone why")
  .action(async (options: { reason?: string }) =>
    (await import("./commands/freeze.ts")).freeze(options),
  );

program
  .command("unfreeze")
  .description("let tools run again")
  .action(async () => (await import("./commands/freeze.ts")).unfreeze());

const policy = program.command("policy").description("read, replace or try the rules");

policy
  .command("get")
  .description("print the policy as YAML")
  .action(async () => (await import("./commands/policy.ts")).getPolicy());

policy
  .command("set")
  .description("replace the policy")
  .argument("<file>", "a YAML file, or - for stdin")
  .action(async (file: string) => (await import("./commands/policy.ts")).setPolicy(file));

policy
  .command("check")
  .description("try a command line, or validate a YAML file")
  .argument("[command|file]", "a command line in quotes, or a YAML file")
  .option("--file <file>", "use this draft instead of the saved policy")
  .option("--role <role>", "as asked for by an admin, approver or member")
  .option("--channel <channel>", "as asked for through web, cli or api")
  .option("--access <level>", "with sandbox, network or host access")
  .option("--tool <name>", "try this tool instead of run_command")
  .option("--input <json>", "the tool's arguments")
  .option("--json", "print the answer as JSON")
  .action(async (argument: string | undefined, options: CheckOptions) =>
    (await import("./commands/policy.ts")).checkPolicy(argument, options),
  );

const audit = program.command("audit").description("verify or export the audit log");

audit
  .command("verify")
  .description("name the first altered or missing entry")
  .option("--against <file>", "also check that the log reaches this export's head")
  .addOption(new Option("--head <head>", "the same, with a signed head").conflicts("against"))
  .action(async (options: VerifyOptions) => (await import("./commands/audit.ts")).verify(options));

audit
  .command("export")
  .description("print the entries, oldest first")
  .option("--format <format>", "jsonl (the default) or csv")
  .option("--kind <kind>", "only this kind, such as vote or vote.cast")
  .option("--actor <person>", "only what this email address or id did")
  .option("--channel <channel>", "only through web, cli or api")
  .option("--call <id>", "only about this call")
  .option("--text <text>", "only entries that hold this text")
  .option("--from <when>", "only from this date or time")
  .option("--to <when>", "only through this date, or before this time")
  .action(async (options: ExportOptions) =>
    (await import("./commands/audit.ts")).exportAudit(options),
  );

program
  .command("tap")
  .description("watch Rove's activity as it happens")
  .option("--tail <lines>", "print the last lines instead, and exit", wholeNumber)
  .action(async (options: { tail?: number }) => (await import("./commands/tap.ts")).tap(options));

program
  .command("login")
  .description("sign this terminal in through a browser")
  .argument("[url]", "Rove's address")
  .action(async (url?: string) => (await import("./commands/login.ts")).login(url));

program
  .command("logout")
  .description("revoke this terminal's token and forget it")
  .action(async () => (await import("./commands/login.ts")).logout());

program
  .command("serve")
  .description("run the Rove server")
  .option("--env-file <file>", "read settings from this file")
  .action(async ({ envFile }: { envFile?: string }) => {
    // A server that loses its terminal still has work to drain and children to stop.
    endWhenOutputCloses(false);
    await (await import("./serve/serve.ts")).serve({ envFile });
  });

function wholeNumber(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Expected a whole number from 1.");
  return Number(text);
}

endWhenOutputCloses(true);
try {
  if (process.argv.length <= 2) program.help();
  await program.parseAsync();
} catch (error) {
  if (!isExpected(error)) throw error;
  for (const line of error instanceof CommandError ? error.lines : [error.message])
    stderr.line(["red", line]);
  await stderr.flushed();
  process.exit(1);
}
