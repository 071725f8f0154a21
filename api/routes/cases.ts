import type { caseRoutes } from "../../core/api/cases.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function caseHandlers(_services: Services): Handlers<typeof caseRoutes> {
  return {};
}
