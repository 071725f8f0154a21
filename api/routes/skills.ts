import type { skillRoutes } from "../../core/api/skills.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function skillHandlers(_services: Services): Handlers<typeof skillRoutes> {
  return {};
}
