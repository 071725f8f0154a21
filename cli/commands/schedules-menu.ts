import type { Command } from "commander";
import type { Json, Yes } from "../options.ts";

export type Fields = {
  name?: string;
  prompt?: string;
  promptFile?: string;
  cron?: string;
  timeZone?: string;
  /** False for `--no-slack`. */
  slack?: string | false;
};

const change = (): Promise<typeof import("./schedules.ts")> => import("./schedules.ts");
const read = (): Promise<typeof import("./schedules-show.ts")> => import("./schedules-show.ts");

const SCHEDULE = ["<schedule>", "its name, or the start of its id"] as const;

function withFields(command: Command): Command {
  return command
    .option("--prompt <text>", "what each run is to do")
    .option("--prompt-file <file>", "read that from a file, or - for stdin")
    .option("--cron <expression>", 'when, such as "0 8 * * 1-5"')
    .option("--time-zone <name>", "such as Europe/Berlin; at first, this machine's")
    .option("--slack <channel>", "post each answer in this Slack channel");
}

export function addScheduleCommands(program: Command): void {
  const menu = program
    .command("schedules")
    .description("run a prompt at set times, or for each alert");

  menu
    .command("list", { isDefault: true })
    .description("list your schedules and triggers")
    .option("--all", "everyone's (admins)")
    .option("--json", "print them as JSON")
    .action(async (options: Json & { all?: boolean }) => (await read()).list(options));

  withFields(menu.command("create").description("make a schedule or a trigger").argument("<name>"))
    .option("--trigger", "run on alerts, in place of --cron")
    .option("--json", "print it as JSON")
    .action(async (name: string, options: Fields & Json & { trigger?: boolean }) =>
      (await change()).create(name, options),
    );

  withFields(
    menu
      .command("edit")
      .description("change one")
      .argument(...SCHEDULE),
  )
    .option("--no-slack", "post no more answers")
    .option("--name <name>", "rename it")
    .action(async (given: string, options: Fields) => (await change()).edit(given, options));

  menu
    .command("show")
    .description("show one with its next runs")
    .argument(...SCHEDULE)
    .option("--json", "print it as JSON")
    .action(async (given: string, options: Json) => (await read()).show(given, options));

  menu
    .command("history")
    .description("list its runs, newest first")
    .argument(...SCHEDULE)
    .option("--limit <count>", "how many, up to 200", "20")
    .option("--json", "print them as JSON")
    .action(async (given: string, options: Json & { limit: string }) =>
      (await read()).history(given, options),
    );

  for (const [verb, description] of [
    ["run", "run it now"],
    ["pause", "begin no more runs"],
    ["resume", "go on from now"],
  ] as const) {
    menu
      .command(verb)
      .description(description)
      .argument(...SCHEDULE)
      .action(async (given: string) => (await change())[verb](given));
  }

  for (const [name, description, action] of [
    ["secret", "replace a trigger's secret", "replaceSecret"],
    ["delete", "delete it and its history", "remove"],
  ] as const) {
    menu
      .command(name)
      .description(description)
      .argument(...SCHEDULE)
      .option("-y, --yes", "do not ask first")
      .action(async (given: string, options: Yes) => (await change())[action](given, options));
  }
}
