import type { retentionRoutes } from "../../core/api/retention.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function retentionHandlers(_services: Services): Handlers<typeof retentionRoutes> {
  return {};
}
