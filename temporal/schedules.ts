import { type Client, ScheduleAlreadyRunning, type ScheduleOptions } from "@temporalio/client";
import { SWEEP_HOUR_UTC } from "../core/retention.ts";
import { jobLabel, reconcileLabel } from "../core/workflow-labels.ts";

function schedulesOf(taskQueue: string): ScheduleOptions[] {
  const action = { type: "startWorkflow", taskQueue } as const;
  return [
    {
      scheduleId: `${taskQueue}-reconcile`,
      spec: { intervals: [{ every: "30s" }] },
      policies: { overlap: "SKIP", catchupWindow: "30s" },
      // A run that hangs must not make the schedule skip for ever.
      action: {
        ...action,
        workflowType: "reconcile",
        workflowExecutionTimeout: "5m",
        ...reconcileLabel(taskQueue),
      },
    },
    {
      scheduleId: `${taskQueue}-retention`,
      spec: { calendars: [{ hour: SWEEP_HOUR_UTC }], timezone: "UTC" },
      // After any downtime, the latest missed sweep runs.
      policies: { overlap: "SKIP", catchupWindow: "1d" },
      action: {
        ...action,
        workflowType: "retention",
        args: ["daily"],
        ...jobLabel({ kind: "retention", id: "" }, taskQueue),
      },
    },
  ];
}

/** Creates those that Temporal does not have. */
export async function createSchedules(client: Client, taskQueue: string): Promise<void> {
  for (const schedule of schedulesOf(taskQueue)) {
    await client.schedule.create(schedule).catch((error: unknown) => {
      if (!(error instanceof ScheduleAlreadyRunning)) throw error;
    });
  }
}
