import { proxyActivities, proxyLocalActivities, type RetryPolicy } from "@temporalio/workflow";
import type { Activities } from "../core/workflows.ts";

// Retries are safe for all of these: rows record what is done, and a claim guards what must not repeat.
export const retry: RetryPolicy = {
  initialInterval: "1s",
  maximumInterval: "30s",
  maximumAttempts: 20,
};

export const { askModel } = proxyActivities<Activities>({
  startToCloseTimeout: "1h",
  heartbeatTimeout: "5s",
  retry,
});

/**
 * The same step inside the workflow's own task, which saves three round trips. The task's timeout
 * stands in for heartbeats, and Temporal ends any task after 30 minutes.
 */
export const { askModel: askModelHere } = proxyLocalActivities<Activities>({
  startToCloseTimeout: "25m",
  retry: { maximumAttempts: 1 },
});

export const { runNextCall } = proxyActivities<Activities>({
  startToCloseTimeout: "2h",
  heartbeatTimeout: "10s",
  retry,
});

export const {
  checkApproval,
  failTurn,
  startLostTurns,
  wakeSettledApprovals,
  wakeDueJobs,
  clearLapsed,
} = proxyActivities<Activities>({ startToCloseTimeout: "5m", heartbeatTimeout: "5s", retry });

export const { takeArrival, deliver } = proxyActivities<Activities>({
  startToCloseTimeout: "10m",
  heartbeatTimeout: "10s",
  retry,
});
