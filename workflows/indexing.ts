import { proxyActivities } from "@temporalio/workflow";
import type { KnowledgeActivities } from "../core/knowledge.ts";
import { retry } from "./activities.ts";
import { workUntilIdle } from "./job.ts";

const { indexKnowledge } = proxyActivities<KnowledgeActivities>({
  startToCloseTimeout: "30m",
  heartbeatTimeout: "5s",
  retry,
});

/** Reads the documents that wait, and then embeds their passages. */
export function indexing(id: string): Promise<void> {
  return workUntilIdle(id, () => indexKnowledge());
}
