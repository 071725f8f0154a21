import type { Command } from "commander";
import type { Json, Yes } from "../options.ts";

const NUMBER = ["<number>", "as `rove proposals` lists it"] as const;

export function addProposalCommands(program: Command): void {
  const load = (): Promise<typeof import("./proposals.ts")> => import("./proposals.ts");
  const proposals = program
    .command("proposals")
    .description("list, read, retry or cancel proposals to improve Rove");

  proposals
    .command("list", { isDefault: true })
    .description("list the proposals, newest first")
    .option("--json", "print them as JSON")
    .action(async (options: Json) => (await load()).list(options));

  proposals
    .command("show")
    .description("show a proposal's test cases, timeline, diff and evidence")
    .argument(...NUMBER)
    .option("--json", "print it as JSON")
    .action(async (number: string, options: Json) => (await load()).show(number, options));

  proposals
    .command("retry")
    .description("retry a blocked proposal, or have a waiting one look again now")
    .argument(...NUMBER)
    .action(async (number: string) => (await load()).retry(number));

  proposals
    .command("override")
    .description("let a proposal past test cases that got worse or were not judged (admins)")
    .argument(...NUMBER)
    .requiredOption("--reason <text>", "why, for the timeline and the audit log")
    .option("-y, --yes", "do not ask first")
    .action(async (number: string, options: { reason: string } & Yes) =>
      (await load()).override(number, options),
    );

  proposals
    .command("cancel")
    .description("cancel a proposal for good, and close its pull request")
    .argument(...NUMBER)
    .action(async (number: string) => (await load()).cancel(number));
}
