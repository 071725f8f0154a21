import { Argument, type Command, Option } from "commander";
import { wholeNumber } from "../whole-number.ts";
import type { ApprovalsOptions } from "./approvals.ts";
import type { EditOptions } from "./decide.ts";

export function addApprovalCommands(program: Command): void {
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
      (await import("./approvals.ts")).listApprovals(options),
    );

  program
    .command("approve")
    .description("vote to let a request run")
    .argument("<id>", "the request's id, or the start of it")
    .option("--digest <digest>", "approve only the action whose digest starts with this")
    .action(async (id: string, options: { digest?: string }) =>
      (await import("./decide.ts")).approve(id, options),
    );

  program
    .command("deny")
    .description("refuse a request")
    .argument("<id>", "the request's id, or the start of it")
    .option("--reason <text>", "tell the model why")
    .action(async (id: string, options: { reason?: string }) =>
      (await import("./decide.ts")).deny(id, options),
    );

  program
    .command("edit")
    .description("change a request, which voids its votes")
    .argument("<id>", "the request's id, or the start of it")
    .option("--command <text>", "replace the command, and keep the other arguments")
    .addOption(new Option("--input <json>", "replace all the arguments").conflicts("command"))
    .action(async (id: string, options: EditOptions) =>
      (await import("./decide.ts")).edit(id, options),
    );

  program
    .command("resolve")
    .description("answer an unknown outcome")
    .argument("<call>", "the call's id, or the start of it")
    .addArgument(new Argument("<answer>", "what you found").choices(["happened", "not-happened"]))
    .option("--note <text>", "tell the model and the record more")
    .action(async (call: string, answer: string, { note }: { note?: string }) =>
      (await import("./resolve.ts")).resolve(call, answer === "happened", note),
    );

  program
    .command("freeze")
    .description("stop all tools until an admin lifts it")
    .option("--reason <text>", "tell everyone why")
    .action(async (options: { reason?: string }) => (await import("./freeze.ts")).freeze(options));

  program
    .command("unfreeze")
    .description("let tools run again")
    .action(async () => (await import("./freeze.ts")).unfreeze());
}
