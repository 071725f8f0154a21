import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import {
  Client,
  ScheduleNotFoundError,
  WorkflowExecutionAlreadyStartedError,
  WorkflowNotFoundError,
} from "@temporalio/client";
import type { NativeConnection } from "@temporalio/worker";
import { errorOutline } from "../core/errors.ts";
import type { Log } from "../core/log.ts";
import { jobLabel, reconcileLabel, turnLabel, workflowId } from "../core/workflow-labels.ts";
import type { Workflows } from "../core/workflows.ts";
import { prepareNamespace } from "./connection.ts";
import { createSchedules } from "./schedules.ts";

export type Temporal = { connection: NativeConnection; namespace: string; taskQueue: string };

export type TemporalClient = Workflows & {
  isReachable(): Promise<boolean>;
  /** Recreates whatever Temporal may have lost, and runs reconcile now. */
  restore(): Promise<void>;
  /** Restores whenever Temporal turns out to have lost its database, until the signal fires. */
  watch(signal: AbortSignal): Promise<void>;
};

const CALL_TIMEOUT_MS = 10_000;
const WATCH_MS = 10_000;

export function createTemporalClient(
  { connection, namespace, taskQueue }: Temporal,
  log: Log,
): TemporalClient {
  const client = new Client({ connection, namespace });
  const within = <T>(ms: number, call: () => Promise<T>): Promise<T> =>
    client.withDeadline(Date.now() + ms, call);

  async function tell(id: string, call: () => Promise<unknown>): Promise<void> {
    try {
      await within(CALL_TIMEOUT_MS, call);
    } catch (error) {
      if (
        error instanceof WorkflowExecutionAlreadyStartedError ||
        error instanceof WorkflowNotFoundError
      )
        return;
      log.warn(
        { workflowId: id, error: errorOutline(error) },
        "Temporal was not told; reconcile will make up for it",
      );
    }
  }

  async function restore(): Promise<void> {
    await prepareNamespace(connection, namespace);
    await createSchedules(client, taskQueue);
    await client.workflow.start("reconcile", {
      ...reconcileLabel(randomUUID()),
      taskQueue,
      requestEagerStart: true,
    });
  }

  return {
    startTurn(turn) {
      const label = turnLabel(turn);
      const { turnId, conversationId, isNew = true } = turn;
      const args = [{ turnId, conversationId, isNew }];
      return tell(label.workflowId, () =>
        client.workflow.start("turn", { ...label, taskQueue, args, requestEagerStart: true }),
      );
    },

    wakeApproval(approvalId) {
      const id = workflowId("approval", approvalId);
      return tell(id, () => client.workflow.getHandle(id).signal("wake"));
    },

    wakeJob(job) {
      const label = jobLabel(job, taskQueue);
      return tell(label.workflowId, () =>
        client.workflow.signalWithStart(job.kind, {
          ...label,
          taskQueue,
          args: [job.id],
          signal: "wake",
        }),
      );
    },

    async runningTurnIds() {
      const query = `TaskQueue = '${taskQueue}' and WorkflowType = 'turn' and ExecutionStatus = 'Running'`;
      const ids = new Set<string>();
      for await (const workflow of client.workflow.list({ query, pageSize: 1000 })) {
        ids.add(workflow.workflowId.slice(workflowId("turn", "").length));
      }
      return ids;
    },

    isReachable: () =>
      within(1500, () => connection.workflowService.describeNamespace({ namespace })).then(
        () => true,
        () => false,
      ),

    restore,

    // Reconcile cannot do this, since its schedule is among what is lost.
    async watch(signal) {
      const schedule = client.schedule.getHandle(`${taskQueue}-reconcile`);
      let isLost = false;
      while (await sleep(WATCH_MS, true, { signal }).catch(() => false)) {
        isLost ||= await within(CALL_TIMEOUT_MS, () => schedule.describe()).then(
          () => false,
          (error: unknown) => error instanceof ScheduleNotFoundError,
        );
        if (!isLost || signal.aborted) continue;
        try {
          await within(CALL_TIMEOUT_MS, restore);
          isLost = false;
          log.warn(
            {},
            "Temporal had lost Rove's schedules; unfinished work carries on from Postgres",
          );
        } catch (error) {
          log.error({ error: errorOutline(error) }, "Temporal could not be restored");
        }
      }
    },
  };
}
