import type { McpAdapter } from "../../core/mcp.ts";
import type { Installer } from "../../core/plugins/installer.ts";
import { fillSettings } from "../../core/plugins/settings.ts";
import type { Tx } from "../../db/database.ts";
import { type ActivePlugin, listActivePlugins } from "../../db/plugins/active.ts";
import type { Basics, Feature } from "../services.ts";
import type { Contribution } from "../tools/catalog.ts";
import { createInstaller } from "./installer.ts";

export type Plugins = Feature<object> & { adapter: Installer<Tx> } & {
  /** Must finish before any call can run. */
  start(): Promise<void>;
};

type Instructing = Pick<ActivePlugin, "manifest" | "settings">;

function instructionsOf({ manifest, settings }: Instructing): string[] {
  const text = fillSettings(manifest.instructions, settings).trim();
  return text ? [`The company's plugin "${manifest.id}" adds these instructions.\n\n${text}`] : [];
}

export function describePlugins(plugins: Instructing[]): Contribution {
  return { name: "plugins", instructions: plugins.flatMap(instructionsOf).join("\n\n") };
}

export function createPlugins(basics: Basics, mcp: McpAdapter): Plugins {
  const installer = createInstaller(basics, mcp);
  return {
    source: async () => describePlugins(await listActivePlugins(basics.db)),
    activities: {},
    adapter: installer,
    listDue: async () => [],
    start: installer.noticeEnvironment,
  };
}
