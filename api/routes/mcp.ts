import type { mcpRoutes } from "../../core/api/mcp.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function mcpHandlers(_services: Services): Handlers<typeof mcpRoutes> {
  return {};
}
