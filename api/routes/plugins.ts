import type { pluginRoutes } from "../../core/api/plugins.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function pluginHandlers(_services: Services): Handlers<typeof pluginRoutes> {
  return {};
}
