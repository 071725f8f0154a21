import { type Command, Option } from "commander";
import { wholeNumber } from "../whole-number.ts";
import type { ExportOptions, VerifyOptions } from "./audit.ts";

export function addAuditCommands(program: Command): void {
  const audit = program.command("audit").description("verify or export the audit log");

  audit
    .command("verify")
    .description("name the first altered or missing entry")
    .option("--against <file>", "also check that the log reaches this export's head")
    .addOption(new Option("--head <head>", "the same, with a signed head").conflicts("against"))
    .action(async (options: VerifyOptions) => (await import("./audit.ts")).verify(options));

  audit
    .command("export")
    .description("print the entries, oldest first")
    .option("--format <format>", "jsonl (the default) or csv")
    .option("--kind <kind>", "only this kind, such as vote or vote.cast")
    .option("--actor <person>", "only what this email address or id did")
    .option("--channel <channel>", "only through this channel, such as web, cli or slack")
    .option("--call <id>", "only about this call")
    .option("--text <text>", "only entries that hold this text")
    .option("--from <when>", "only from this date or time")
    .option("--to <when>", "only through this date, or before this time")
    .action(async (options: ExportOptions) => (await import("./audit.ts")).exportAudit(options));

  program
    .command("tap")
    .description("watch Rove's activity as it happens")
    .option("--tail <lines>", "print the last lines instead, and exit", wholeNumber)
    .action(async (options: { tail?: number }) => (await import("./tap.ts")).tap(options));
}
