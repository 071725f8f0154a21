import { type Command, Option } from "commander";
import type { Category } from "../../core/plugins/fields.ts";
import { addManagingCommands } from "./plugin-manage-menu.ts";

export function addPluginCommands(program: Command): void {
  const plugin = program.command("plugin").description("write, check and manage plugins");

  plugin
    .command("init")
    .description("write a starter repository with a release workflow; no file is overwritten")
    .argument("[folder]", "where to write it", ".")
    .addOption(
      new Option("--category <category>", "skills, operations and pages, or a channel")
        .choices(["agent", "user", "channel"])
        .default("agent"),
    )
    .action(async (folder: string, { category }: { category: Category }) =>
      (await import("./plugin-init.ts")).init(folder, category),
    );

  plugin
    .command("check")
    .description("validate a manifest offline, running none of its code")
    .argument("[file]", "a rove-plugin.json, or its folder", ".")
    .action(async (file: string) => (await import("./plugin-check.ts")).check(file));

  addManagingCommands(plugin);
}
