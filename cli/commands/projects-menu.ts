import type { Command } from "commander";
import type { Json, Yes } from "../options.ts";

const projects = (): Promise<typeof import("./projects.ts")> => import("./projects.ts");

const PROJECT = ["<project>", "its name, its folder, or the start of its id"] as const;

export function addProjectCommands(program: Command): void {
  const menu = program
    .command("projects")
    .description("list, show or delete the projects that you have registered");

  menu
    .command("list", { isDefault: true })
    .description("list them, in order of name")
    .option("--json", "print them as JSON")
    .action(async (options: Json) => (await projects()).list(options));

  menu
    .command("show")
    .description("show one with its report")
    .argument(...PROJECT)
    .option("--json", "print it as JSON")
    .action(async (given: string, options: Json) => (await projects()).show(given, options));

  menu
    .command("delete")
    .description("forget one and its report; its folder is not touched")
    .argument(...PROJECT)
    .option("-y, --yes", "do not ask first")
    .action(async (given: string, options: Yes) => (await projects()).remove(given, options));
}
