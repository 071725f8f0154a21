import { Argument, type Command, Option } from "commander";
import type { Yes } from "../options.ts";
import { wholeNumber } from "../whole-number.ts";
import type { ApprovalsOptions } from "./approvals.ts";
import type { ApproveOptions, EditOptions } from "./decide.ts";

export function addApprovalCommands(program: Command): void {
  program
    .command("approvals")
    .description("list what waits for people, sleeps or is being guarded")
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
    .option("--at <time>", 'have it run then, and not now: 22:00, "sat 2am", "in 2h"')
    .action(async (id: string, options: ApproveOptions) =>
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
    .command("revoke")
    .description("call off a sleeping call, so that it never runs")
    .argument("<id>", "its id, or the start of it")
    .option("--reason <text>", "tell the conversation why")
    .option("--yes", "do not ask first")
    .action(async (id: string, options: Yes & { reason?: string }) =>
      (await import("./approvals-later.ts")).revoke(id, options),
    );

  const guard = program.command("guard").description("act on a guarded change");
  guard
    .command("stop")
    .description("keep the change as it is, with no further check and no undo")
    .argument("<id>", "its id, or the start of it")
    .option("--yes", "do not ask first")
    .action(async (id: string, options: Yes) =>
      (await import("./approvals-later.ts")).endGuard("stop", id, options),
    );
  guard
    .command("dismiss")
    .description("take one that needed a person out of the inbox")
    .argument("<id>", "its id, or the start of it")
    .action(async (id: string) =>
      (await import("./approvals-later.ts")).endGuard("dismiss", id, {}),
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
