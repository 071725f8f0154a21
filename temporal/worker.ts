import { fileURLToPath } from "node:url";
import { setFlagsFromString } from "node:v8";
import { ApplicationFailure, type Context } from "@temporalio/activity";
import { type ActivityInterceptors, Worker } from "@temporalio/worker";
import { errorOutline } from "../core/errors.ts";
import type { Log } from "../core/log.ts";
import type { FinishedActivity, Operations } from "../core/operations.ts";
import { type Activities, RetryLater } from "../core/workflows.ts";
import type { Temporal } from "./client.ts";

export const BUNDLE_PATH = fileURLToPath(new URL("../workflow-bundle.js", import.meta.url));

const HEARTBEAT_MS = 1000;

/** A turn's first step holds its workflow task for as long as the model writes. The rest of the tasks stay free for other work. */
const SLOTS = { workflowTasks: 150, firstSteps: 110 };

let firstSteps = 0;

type Watcher = Pick<Operations, "noteActivity">;

/**
 * Wraps every activity. A timer sends its heartbeats, so silence from a model or a command is never
 * taken for death; and no error's message, which may quote content, reaches Temporal's history.
 */
function guard(context: Context, log: Log, watcher: Watcher): ActivityInterceptors {
  const { activityType, attempt, isLocal, workflowType, workflowExecution } = context.info;
  const workflowId = workflowExecution?.workflowId ?? "";
  return {
    inbound: {
      async execute(input, next) {
        const heartbeat = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
        const started = performance.now();
        const report = (outcome: FinishedActivity["outcome"], hasEnded = false): void =>
          watcher.noteActivity({
            ...{ activityType, workflowId, attempt, outcome },
            ms: Math.round(performance.now() - started),
            turn: workflowType === "turn" ? { id: String(input.args[0]), hasEnded } : undefined,
          });
        firstSteps += Number(isLocal);
        try {
          if (isLocal && firstSteps > SLOTS.firstSteps) throw new RetryLater(1);
          const result = await next(input);
          // However a turn is ended, its workflow hears of it in one of these two ways.
          report("done", result === "finished" || activityType === "failTurn");
          return result;
        } catch (error) {
          report(error instanceof RetryLater ? "postponed" : "failed");
          if (error instanceof RetryLater) {
            throw ApplicationFailure.create({
              type: "RetryLater",
              message: error.message,
              nextRetryDelay: error.delayMs,
              // A workflow that retries by itself cannot read the line above.
              details: [error.delayMs],
            });
          }
          const outline = errorOutline(error);
          log.error({ activityType, workflowId, error: outline }, "An activity failed");
          throw ApplicationFailure.create({ type: outline.type, message: "See Rove's log" });
        } finally {
          firstSteps -= Number(isLocal);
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
  watcher: Watcher,
): Promise<Worker> {
  // With memory to spare, V8 lets a heap grow fourfold between collections, and evicted workflows fill it.
  setFlagsFromString("--heap-growing-percent=40");
  return Worker.create({
    ...temporal,
    activities,
    workflowBundle: { codePath: BUNDLE_PATH },
    interceptors: { activity: [(context) => guard(context, log, watcher)] },
    // A history that new code cannot replay fails, rather than hangs; reconcile then starts afresh.
    workflowFailureErrorTypes: { "*": ["NondeterminismError"] },
    // Approvals wait in their thousands, and each cached workflow costs about 250 KB.
    maxCachedWorkflows: 250,
    maxConcurrentActivityTaskExecutions: 500,
    maxConcurrentWorkflowTaskExecutions: SLOTS.workflowTasks,
    maxConcurrentLocalActivityExecutions: SLOTS.workflowTasks,
    stickyQueueScheduleToStartTimeout: "1s",
    maxHeartbeatThrottleInterval: HEARTBEAT_MS,
  });
}
