import { Argument, type Command } from "commander";
import type { Json, Yes } from "../options.ts";

export type TriedDays = { days?: string; publicDays?: string };
export type Reason = { reason: string };

const sweeps = (): Promise<typeof import("./retention.ts")> => import("./retention.ts");
const holds = (): Promise<typeof import("./retention-holds.ts")> => import("./retention-holds.ts");
const deletion = (): Promise<typeof import("./retention-delete.ts")> =>
  import("./retention-delete.ts");

const YES = ["-y, --yes", "do not ask first"] as const;

export function addRetentionCommands(program: Command): void {
  const own = program.command("conversations").description("list or delete your conversations");

  own
    .command("list", { isDefault: true })
    .description("list them, with the date on which each expires")
    .option("--archived", "list the archived ones instead")
    .option("--json", "print them as JSON")
    .action(async (options: Json & { archived?: boolean }) => (await deletion()).list(options));

  own
    .command("delete")
    .description("stop one and delete it for good")
    .argument("<id>", "its id, or the start of it")
    .option(...YES)
    .action(async (id: string, options: Yes) => (await deletion()).deleteOwn(id, options));

  const retention = program
    .command("retention")
    .description("set how long content lasts, sweep, or place legal holds");

  retention
    .command("status", { isDefault: true })
    .description("show the periods, the next sweep and the latest ones")
    .option("--json", "print them as JSON")
    .action(async (options: Json) => (await sweeps()).showStatus(options));

  retention
    .command("set")
    .description("change the periods, for existing conversations too")
    .option("--days <count>", "idle days on the web, in terminals, DMs and private channels")
    .option("--public-days <count>", "idle days in public Slack channels")
    .option(...YES)
    .action(async (options: TriedDays & Yes) => (await sweeps()).setPeriods(options));

  retention
    .command("preview")
    .description("list what the next sweep will erase")
    .option("--all", "list all of it, and not only the first 50")
    .option("--json", "print it as JSON")
    .action(async (options: Json & { all?: boolean }) => (await sweeps()).preview(options));

  retention
    .command("sweep")
    .description("erase what has expired now, and wait for the result")
    .option(...YES)
    .action(async (options: Yes) => (await sweeps()).sweep(options));

  retention
    .command("holds")
    .description("list the legal holds")
    .option("--json", "print them as JSON")
    .action(async (options: Json) => (await holds()).list(options));

  retention
    .command("hold")
    .description("keep conversations from expiring or being deleted")
    .addArgument(
      new Argument("<scope>", "what to hold").choices([
        "everything",
        "person",
        "channel",
        "conversation",
      ]),
    )
    .argument("[target]", "an email address, a channel's name or id, or a conversation's id")
    .requiredOption("--reason <text>", "why; only admins see it")
    .action(async (scope: string, target: string | undefined, options: Reason) =>
      (await holds()).place(scope, target, options),
    );

  retention
    .command("lift")
    .description("end a legal hold")
    .argument("<id>", "the hold's id, or the start of it")
    .requiredOption("--reason <text>", "why, for the audit log")
    .option(...YES)
    .action(async (id: string, options: Reason & Yes) => (await holds()).lift(id, options));

  retention
    .command("erase")
    .description("delete a deactivated person's conversations, projects and Slack DMs")
    .argument("<email>", "their address")
    .option(...YES)
    .action(async (email: string, options: Yes) => (await deletion()).eraseLeaver(email, options));
}
