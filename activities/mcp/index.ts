import type { McpActivities, McpAdapter } from "../../core/mcp.ts";
import type { Basics, Feature } from "../services.ts";

export function createMcp(_basics: Basics): Feature<McpActivities, McpAdapter> {
  return { source: async () => ({}), activities: {}, adapter: {}, listDue: async () => [] };
}
