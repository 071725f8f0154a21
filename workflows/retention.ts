import { proxyActivities } from "@temporalio/workflow";
import type { RetentionActivities } from "../core/retention.ts";
import { retry } from "./activities.ts";
import { workUntilIdle } from "./job.ts";

// A step may have to wait out Slack's rate limits.
const { beginSweep, advanceSweep } = proxyActivities<RetentionActivities>({
  startToCloseTimeout: "1h",
  heartbeatTimeout: "10s",
  retry,
});

/**
 * Sweeps in batches until done. The Schedule begins a sweep; any other run takes up the one that
 * its row says is under way, so a run that fails or is lost costs only time.
 */
export async function retention(cause: string): Promise<void> {
  if (cause === "daily") await beginSweep();
  await workUntilIdle("", () => advanceSweep());
}
