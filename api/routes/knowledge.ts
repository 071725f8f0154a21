import type { knowledgeRoutes } from "../../core/api/knowledge.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function knowledgeHandlers(_services: Services): Handlers<typeof knowledgeRoutes> {
  return {};
}
