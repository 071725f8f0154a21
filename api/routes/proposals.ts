import type { proposalRoutes } from "../../core/api/proposals.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function proposalHandlers(_services: Services): Handlers<typeof proposalRoutes> {
  return {};
}
