import { proxyActivities } from "@temporalio/workflow";
import type { SleepActivities } from "../core/sleeping.ts";
import { retry } from "./activities.ts";
import { workUntilIdle } from "./job.ts";

const { wakeIfDue } = proxyActivities<SleepActivities>({
  startToCloseTimeout: "5m",
  heartbeatTimeout: "5s",
  retry,
});

/**
 * Sleeps until the call's time, unless it is revoked, and hands its errand to a turn workflow. The
 * claim then checks policy, approvers, freeze, digest and window, as it does for any call.
 */
export function sleeper(turnId: string): Promise<void> {
  return workUntilIdle(turnId, () => wakeIfDue(turnId));
}
