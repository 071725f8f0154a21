import { Command } from "commander";
import { Refusal, StartError } from "../core/errors.ts";
import { printable } from "../core/text.ts";
import manifest from "../package.json" with { type: "json" };

// Each command is imported when it runs, so that `--help` loads only commander.
const program = new Command("rove")
  .description("Talk to your company's Rove, and approve what it does.")
  .version(manifest.version);

program
  .command("serve")
  .description("run the Rove server")
  .option("--env-file <file>", "read settings from this file")
  .action(async ({ envFile }: { envFile?: string }) =>
    (await import("./serve/serve.ts")).serve({ envFile }),
  );

try {
  if (process.argv.length <= 2) program.help();
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof StartError || error instanceof Refusal)) throw error;
  process.stderr.write(`${printable(error.message)}\n`, () => process.exit(1));
}
