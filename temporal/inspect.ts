/** What Temporal can tell an operator about an installation's queue. */
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, ScheduleNotFoundError, WorkflowNotFoundError } from "@temporalio/client";
import { STUCK_SECONDS, type StuckJobs } from "../core/operations.ts";
import type { Temporal } from "./client.ts";

const CALL_TIMEOUT_MS = 5000;
const MAX_INSPECTED = 200;
const WAITS_FOR_WORKER = 1;

function ask<T>(temporal: Temporal, question: (client: Client) => Promise<T>): Promise<T> {
  const client = new Client(temporal);
  return client.withDeadline(Date.now() + CALL_TIMEOUT_MS, () => question(client));
}

function isBefore(time: { seconds?: unknown } | null | undefined, ms: number): boolean {
  return Number(time?.seconds ?? Infinity) * 1000 < ms;
}

/** One that sleeps or does long work is not stuck. One that no worker takes, or that keeps failing, is. */
async function isStuck(client: Client, workflowId: string, since: number): Promise<boolean> {
  try {
    const { raw } = await client.workflow.getHandle(workflowId).describe();
    const task = raw.pendingWorkflowTask;
    if (task && (isBefore(task.scheduledTime, since) || Number(task.attempt) > 3)) return true;
    return (raw.pendingActivities ?? []).some(
      ({ attempt, state, scheduledTime }) =>
        Number(attempt) > 3 || (state === WAITS_FOR_WORKER && isBefore(scheduledTime, since)),
    );
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return false;
    throw error;
  }
}

async function countStuck(client: Client, taskQueue: string, since: number): Promise<StuckJobs> {
  const query = [
    `TaskQueue = '${taskQueue}' and ExecutionStatus = 'Running'`,
    `WorkflowType != 'turn' and WorkflowType != 'approval'`,
    `StartTime < '${new Date(since).toISOString()}'`,
  ].join(" and ");
  const old: { workflowId: string; type: string }[] = [];
  for await (const workflow of client.workflow.list({ query, pageSize: MAX_INSPECTED })) {
    // Anyone who can reach Temporal can name a type, and it becomes a label.
    if (/^\w{1,40}$/.test(workflow.type) && old.push(workflow) === MAX_INSPECTED) break;
  }
  const verdicts = await Promise.all(
    old.map(({ workflowId }) => isStuck(client, workflowId, since)),
  );
  const stuck = Map.groupBy(
    old.filter((_, index) => verdicts[index]),
    ({ type }) => type,
  );
  return Object.fromEntries([...stuck].map(([kind, { length }]) => [kind, length]));
}

export function countStuckJobs(
  temporal: Temporal,
  since = Date.now() - STUCK_SECONDS * 1000,
): Promise<StuckJobs> {
  return ask(temporal, (client) => countStuck(client, temporal.taskQueue, since));
}

export function readSchedule(
  temporal: Temporal,
  name: string,
): Promise<"active" | "paused" | "missing"> {
  return ask(temporal, async (client) => {
    try {
      const { state } = await client.schedule.getHandle(`${temporal.taskQueue}-${name}`).describe();
      return state.paused ? "paused" : "active";
    } catch (error) {
      if (error instanceof ScheduleNotFoundError) return "missing";
      throw error;
    }
  });
}

const PROBE_MS = 3000;

/**
 * Whether a worker is alive on the queue now. Temporal goes on listing one that was killed, so this
 * offers a task instead: that of an approval which does not exist, and so ends at once.
 */
export async function isQueueServed(temporal: Temporal): Promise<boolean> {
  const { namespace, taskQueue: name } = temporal;
  const { pollers } = await ask(temporal, (client) =>
    client.workflowService.describeTaskQueue({ namespace, taskQueue: { name } }),
  );
  if (pollers.length === 0) return false;
  const id = randomUUID();
  const probe = await ask(temporal, (client) =>
    client.workflow.start("approval", {
      workflowId: `probe-${id}`,
      taskQueue: temporal.taskQueue,
      args: [id],
      workflowExecutionTimeout: PROBE_MS,
    }),
  );
  for (const deadline = Date.now() + PROBE_MS; Date.now() < deadline; await sleep(200)) {
    const { events } = await probe.fetchHistory();
    if (events?.some((event) => event.workflowTaskCompletedEventAttributes)) return true;
  }
  return false;
}
