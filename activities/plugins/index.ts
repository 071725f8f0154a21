import type { McpAdapter } from "../../core/mcp.ts";
import type { Installer } from "../../core/plugins/installer.ts";
import type { Basics, Feature } from "../services.ts";

export function createPlugins(_basics: Basics, _mcp: McpAdapter): Feature<object, Installer> {
  return { activities: {}, adapter: {}, listDue: async () => [] };
}
