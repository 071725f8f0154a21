import type { McpAdapter } from "../../core/mcp.ts";
import type { Installer } from "../../core/plugins/installer.ts";
import type { Tx } from "../../db/database.ts";
import type { Basics, Feature } from "../services.ts";

export function createPlugins(_basics: Basics, _mcp: McpAdapter): Feature<object, Installer<Tx>> {
  return { activities: {}, adapter: {} as Installer<Tx>, listDue: async () => [] };
}
