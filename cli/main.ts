import { Argument, Command, InvalidArgumentError, Option } from "commander";
import manifest from "../package.json" with { type: "json" };
import type { ApprovalsOptions } from "./commands/approvals.ts";
import type { ExportOptions, VerifyOptions } from "./commands/audit.ts";
import type { UseOptions } from "./commands/auth.ts";
import type { SetOptions } from "./commands/auth-set.ts";
import type { ChatOptions } from "./commands/chat.ts";
import type { EditOptions } from "./commands/decide.ts";
import { addKnowledgeCommands } from "./commands/knowledge-menu.ts";
import { addMcpCommands } from "./commands/mcp-menu.ts";
import { addPluginCommands } from "./commands/plugin-menu.ts";
import type { CheckOptions } from "./commands/policy.ts";
import { addProposalCommands } from "./commands/proposals-menu.ts";
import { addRetentionCommands } from "./commands/retention-menu.ts";
import { addSkillCommands } from "./commands/skills-menu.ts";
import type { UsageOptions } from "./commands/usage.ts";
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
  .option("--file <path>", "attach a file to the first message; repeat for more", collect)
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

const auth = program.command("auth").description("connect, list or pick model profiles");

auth
  .command("set")
  .description("add or change a profile; a terminal asks for what is missing")
  .argument("[name]", "the profile's name")
  .option("--kind <kind>", "openai (or compatible), ollama or anthropic")
  .option("--base-url <url>", "the provider's address")
  .option("--model <model>", "the provider's name for the model")
  .addOption(new Option("--key-stdin", "read the key from stdin").conflicts(["keyEnv", "key"]))
  .addOption(new Option("--key-env <variable>", "read the key from this variable").conflicts("key"))
  .addOption(new Option("--key <refused>").hideHelp())
  .addOption(new Option("--api-key <refused>").hideHelp())
  .option("--no-key", "the address needs no key")
  .option("--context-tokens <count>", "the window, or auto for the provider's word")
  .option("--output-tokens <count>", "the longest reply, or auto")
  .option("--images <setting>", "whether it takes images: on, off or auto")
  .option("--reasoning <setting>", "whether to ask it to reason: on, off or auto")
  .option("--price-input <usd>", "the price of a million input tokens")
  .option("--price-output <usd>", "the same for output")
  .option("--price-cache-read <usd>", "the same for input read from the cache")
  .option("--price-cache-write <usd>", "the same for input written to the cache")
  .option("--no-prices", "forget the saved prices")
  .option("--no-test", "save without testing the connection")
  // Commander quotes what it does not understand, which here may be a key.
  .configureOutput({
    outputError: (text, write) =>
      write(text.replace(/=.*'/, "=…'").replace(/(too many arguments).*/, "$1")),
  })
  .action(async (name: string | undefined, options: SetOptions) =>
    (await import("./commands/auth-set.ts")).setProfile(name, options),
  );

auth
  .command("list")
  .description("list the profiles, and mark the defaults")
  .option("--json", "print them as JSON")
  .action(async (options: { json?: boolean }) =>
    (await import("./commands/auth.ts")).listProfiles(options),
  );

auth
  .command("use")
  .description("pick the profile for your new conversations")
  .argument("[name]", "the profile's name")
  .option("--company", "set the company's default instead")
  .addOption(new Option("--clear", "follow the company's default again").conflicts("company"))
  .action(async (name: string | undefined, options: UseOptions) =>
    (await import("./commands/auth.ts")).useProfile(name, options),
  );

auth
  .command("status")
  .description("describe your profile and budget; for an admin, test it too")
  .argument("[name]", "another profile than your default")
  .action(async (name?: string) => (await import("./commands/auth.ts")).showStatus(name));

auth
  .command("remove")
  .description("remove a profile and its key; conversations stay")
  .argument("<name>", "the profile's name")
  .option("-y, --yes", "do not ask first")
  .action(async (name: string, options: { yes?: boolean }) =>
    (await import("./commands/auth.ts")).removeProfile(name, options),
  );

program
  .command("usage")
  .description("show tokens and cost, by default for this month")
  .option("--from <day>", "the first day, in UTC, such as 2030-01-31")
  .option("--to <day>", "the last day")
  .addOption(
    new Option("--by <group>", "what each row stands for")
      .choices(["day", "person", "channel", "model"])
      .default("day"),
  )
  .option("--json", "print all four groupings as JSON")
  .action(async (options: UsageOptions) =>
    (await import("./commands/usage.ts")).showUsage(options),
  );

addMcpCommands(program);
addSkillCommands(program);
addKnowledgeCommands(program);
addRetentionCommands(program);
addPluginCommands(program);
addProposalCommands(program);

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
  .option("--channel <channel>", "as asked for through web, cli, api or slack")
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
  .option("--channel <channel>", "only through web, cli, api or slack")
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

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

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
