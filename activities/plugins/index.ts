import type { McpAdapter } from "../../core/mcp.ts";
import type { Installer } from "../../core/plugins/installer.ts";
import { fillSettings } from "../../core/plugins/settings.ts";
import type { Tx } from "../../db/database.ts";
import { type ActivePlugin, listActivePlugins } from "../../db/plugins/active.ts";
import type { Basics, Feature } from "../services.ts";
import { createInstaller } from "./installer.ts";

export type Plugins = Feature<object> & { adapter: Installer<Tx> } & {
  /** Must finish before any call can run. */
  start(): Promise<void>;
};

function instructionsOf({ manifest, settings }: ActivePlugin): string[] {
  const text = fillSettings(manifest.instructions, settings).trim();
  return text ? [`The company's plugin "${manifest.id}" adds these instructions.\n\n${text}`] : [];
}

export function createPlugins(basics: Basics, mcp: McpAdapter): Plugins {
  const installer = createInstaller(basics, mcp);
  return {
    source: async () => ({
      instructions: (await listActivePlugins(basics.db)).flatMap(instructionsOf).join("\n\n"),
    }),
    activities: {},
    adapter: installer,
    listDue: async () => [],
    start: installer.noticeEnvironment,
  };
}
