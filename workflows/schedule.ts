import { proxyActivities } from "@temporalio/workflow";
import type { ScheduleActivities } from "../core/schedules.ts";
import { retry } from "./activities.ts";
import { workUntilIdle } from "./job.ts";

const { wakeSchedule, reportEndedRuns, beginDueRun, setClock } =
  proxyActivities<ScheduleActivities>({ startToCloseTimeout: "5m", heartbeatTimeout: "5s", retry });

/** What a Temporal Schedule starts. It only wakes `run`, so a forged or repeated start begins nothing that is not due. */
export function tick(scheduleId: string): Promise<void> {
  return wakeSchedule(scheduleId);
}

/**
 * Reports the run that has ended, begins the one that is due, and sets the clock for the next. A
 * tick, an alert, a change and the end of a run's turn each wake it.
 */
export function run(scheduleId: string): Promise<void> {
  return workUntilIdle(scheduleId, async () => {
    await reportEndedRuns(scheduleId);
    const next = await beginDueRun(scheduleId);
    await setClock(scheduleId);
    return next;
  });
}
