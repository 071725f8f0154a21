import type { scheduleRoutes } from "../../core/api/schedules.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function scheduleHandlers(_services: Services): Handlers<typeof scheduleRoutes> {
  return {};
}
