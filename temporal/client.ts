import { randomUUID } from "node:crypto";
import {
  Client,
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
};

const CALL_TIMEOUT_MS = 10_000;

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

  return {
    startTurn(turn) {
      const label = turnLabel(turn);
      const { turnId, conversationId } = turn;
      const args = [{ turnId, conversationId }];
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

    async restore() {
      await prepareNamespace(connection, namespace);
      await createSchedules(client, taskQueue);
      await client.workflow.start("reconcile", {
        ...reconcileLabel(randomUUID()),
        taskQueue,
        requestEagerStart: true,
      });
    },
  };
}
