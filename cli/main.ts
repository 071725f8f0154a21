import { Command, InvalidArgumentError } from "commander";
import manifest from "../package.json" with { type: "json" };
import type { ChatOptions } from "./commands/chat.ts";
import { isExpected } from "./errors.ts";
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
  .description("list the requests that wait for a decision")
  .option("--json", "print them as JSON")
  .action(async (options: { json?: boolean }) =>
    (await import("./commands/approvals.ts")).listApprovals(options),
  );

program
  .command("approve")
  .description("let a request run")
  .argument("<id>", "the request's id, or the start of it")
  .action(async (id: string) => (await import("./commands/approvals.ts")).decide(id, "approve"));

program
  .command("deny")
  .description("refuse a request")
  .argument("<id>", "the request's id, or the start of it")
  .option("--reason <text>", "tell the model why")
  .action(async (id: string, { reason }: { reason?: string }) =>
    (await import("./commands/approvals.ts")).decide(id, "deny", reason),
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
  stderr.line(["red", error.message]);
  await stderr.flushed();
  process.exit(1);
}
