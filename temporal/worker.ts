import { fileURLToPath } from "node:url";
import { ApplicationFailure, type Context } from "@temporalio/activity";
import { type ActivityInterceptors, Worker } from "@temporalio/worker";
import { errorOutline } from "../core/errors.ts";
import type { Log } from "../core/log.ts";
import { type Activities, RetryLater } from "../core/workflows.ts";
import type { Temporal } from "./client.ts";

export const BUNDLE_PATH = fileURLToPath(new URL("../workflow-bundle.js", import.meta.url));

const HEARTBEAT_MS = 1000;

/**
 * Wraps every activity. A timer sends its heartbeats, so silence from a model or a command is never
 * taken for death; and no error's message, which may quote content, reaches Temporal's history.
 */
function guard(context: Context, log: Log): ActivityInterceptors {
  return {
    inbound: {
      async execute(input, next) {
        const heartbeat = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
        try {
          return await next(input);
        } catch (error) {
          if (error instanceof RetryLater) {
            throw ApplicationFailure.create({
              type: "RetryLater",
              message: error.message,
              nextRetryDelay: error.delayMs,
            });
          }
          const outline = errorOutline(error);
          const { activityType, workflowExecution } = context.info;
          log.error(
            { activityType, workflowId: workflowExecution?.workflowId, error: outline },
            "An activity failed",
          );
          throw ApplicationFailure.create({ type: outline.type, message: "See Rove's log" });
        } finally {
          clearInterval(heartbeat);
        }
      },
    },
  };
}

export function createWorker(
  temporal: Temporal,
  activities: Activities,
  log: Log,
): Promise<Worker> {
  return Worker.create({
    ...temporal,
    activities,
    workflowBundle: { codePath: BUNDLE_PATH },
    interceptors: { activity: [(context) => guard(context, log)] },
    // A history that new code cannot replay fails, rather than hangs; reconcile then starts afresh.
    workflowFailureErrorTypes: { "*": ["NondeterminismError"] },
    // Approvals wait in their thousands, and each cached workflow costs about 250 KB.
    maxCachedWorkflows: 500,
    maxConcurrentActivityTaskExecutions: 500,
    stickyQueueScheduleToStartTimeout: "1s",
    maxHeartbeatThrottleInterval: HEARTBEAT_MS,
  });
}
