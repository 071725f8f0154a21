import type { Command } from "commander";

type Options = { json?: boolean };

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
    .action(async (options: Options) => (await load()).list(options));

  proposals
    .command("show")
    .description("show a proposal's timeline, diff and evidence")
    .argument(...NUMBER)
    .option("--json", "print it as JSON")
    .action(async (number: string, options: Options) => (await load()).show(number, options));

  proposals
    .command("retry")
    .description("retry a blocked proposal, or have a waiting one look again now")
    .argument(...NUMBER)
    .action(async (number: string) => (await load()).retry(number));

  proposals
    .command("cancel")
    .description("cancel a proposal for good, and close its pull request")
    .argument(...NUMBER)
    .action(async (number: string) => (await load()).cancel(number));
}
