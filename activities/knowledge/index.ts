import type { KnowledgeActivities, KnowledgeAdapter } from "../../core/knowledge.ts";
import type { Basics, Feature } from "../services.ts";

export function createKnowledge(_basics: Basics): Feature<KnowledgeActivities, KnowledgeAdapter> {
  return { source: async () => ({}), activities: {}, adapter: {}, listDue: async () => [] };
}
