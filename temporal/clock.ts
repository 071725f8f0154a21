/**
 * Temporal is given instants, and never the cron expression, which it reads in its own way: both day
 * fields must match, a time that a clock change skips never runs, and one that it repeats runs late.
 */
import {
  type CalendarSpec,
  Client,
  MONTHS,
  ScheduleNotFoundError,
  type ScheduleOptions,
} from "@temporalio/client";
import { errorOutline } from "../core/errors.ts";
import type { Log } from "../core/log.ts";
import type { Alarm, Clock } from "../core/schedules.ts";
import { SEARCH_ATTRIBUTES, workflowId } from "../core/workflow-labels.ts";
import type { Temporal } from "./client.ts";

const CALL_TIMEOUT_MS = 10_000;
const KIND = "tick";

function calendarOf(time: Date): CalendarSpec {
  return {
    year: time.getUTCFullYear(),
    month: MONTHS[time.getUTCMonth()],
    dayOfMonth: time.getUTCDate(),
    hour: time.getUTCHours(),
    minute: time.getUTCMinutes(),
    second: time.getUTCSeconds(),
  };
}

export function createClock({ connection, namespace, taskQueue }: Temporal, log: Log): Clock {
  const client = new Client({ connection, namespace });
  const prefix = `${taskQueue}-schedule-`;
  const typedSearchAttributes = [
    { key: { name: SEARCH_ATTRIBUTES.kind, type: "KEYWORD" }, value: KIND } as const,
  ];

  async function attempt<T>(call: () => Promise<T>): Promise<T | undefined> {
    try {
      return await client.withDeadline(Date.now() + CALL_TIMEOUT_MS, call);
    } catch (error) {
      log.warn(
        { error: errorOutline(error) },
        "Temporal's Schedules were not brought up to date; reconcile will make up for it",
      );
      return undefined;
    }
  }

  function optionsOf(id: string, { note, times }: Alarm): Omit<ScheduleOptions, "scheduleId"> {
    return {
      spec: { calendars: times.map(calendarOf), timezone: "UTC" },
      // The row decides on overlap and catching up. A tick that is dropped here is made up for by reconcile.
      policies: { overlap: "SKIP", catchupWindow: "1m" },
      state: { note, paused: times.length === 0 },
      action: {
        type: "startWorkflow",
        workflowType: KIND,
        workflowId: workflowId(KIND, id),
        workflowExecutionTimeout: "5m",
        staticSummary: "Wakes a schedule whose time has come",
        args: [id],
        ...{ taskQueue, typedSearchAttributes },
      },
    };
  }

  async function set(id: string, alarm: Alarm | undefined): Promise<void> {
    const handle = client.schedule.getHandle(prefix + id);
    const held = await handle.describe().catch((error: unknown) => {
      if (!(error instanceof ScheduleNotFoundError)) throw error;
    });
    if (!alarm) return held ? handle.delete() : undefined;
    const options = optionsOf(id, alarm);
    if (!held)
      await client.schedule.create({ ...options, scheduleId: prefix + id, typedSearchAttributes });
    else if (held.state.note !== alarm.note || held.state.paused !== options.state?.paused)
      await handle.update(() => ({ ...options, state: { ...options.state } }));
  }

  return {
    set: (id, alarm) => attempt(() => set(id, alarm)),

    list: () =>
      attempt(async () => {
        const held = new Map<string, { note?: string; paused: boolean }>();
        const query = `${SEARCH_ATTRIBUTES.kind} = '${KIND}'`;
        for await (const { scheduleId, state } of client.schedule.list({ query }))
          if (scheduleId.startsWith(prefix)) held.set(scheduleId.slice(prefix.length), state);
        return held;
      }),
  };
}
