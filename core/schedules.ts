/** A schedule runs a prompt at set times. A trigger is a schedule that alerts start instead. */
import { z } from "zod";
import { Label } from "./api/route.ts";
import { FinishReason } from "./events.ts";
import type { Next } from "./jobs.ts";
import { Named } from "./people.ts";

export const MAX_SCHEDULES = 50;
export const MAX_PROMPT_LENGTH = 20_000;
export const MAX_ALERT_BYTES = 2 ** 20;
export const MAX_WAITING_ALERTS = 100;

export const Timing = z.object({
  cron: z
    .string()
    .trim()
    .max(200)
    .describe('Minute, hour, day of month, month and day of week, such as "0 8 * * 1-5"'),
  timeZone: z.string().trim().max(100).describe('An IANA name, such as "Europe/Berlin"'),
});
export type Timing = z.infer<typeof Timing>;

export const Task = z.object({
  name: Label,
  prompt: z.string().trim().min(1, "Say what each run is to do").max(MAX_PROMPT_LENGTH),
  slackChannel: z
    .string()
    .trim()
    .max(100)
    .nullish()
    .describe("The name or ID of the Slack channel that gets each run's answer"),
});
export type Task = z.infer<typeof Task>;

export const Times = z.object({
  /** As in "At 08:00, Monday through Friday (Europe/Berlin)". */
  when: z.string(),
  nextRuns: z.array(z.iso.datetime()),
});
export type Times = z.infer<typeof Times>;

export const Run = z.object({
  id: z.string(),
  cause: z.enum(["time", "person", "alert"]),
  /** One that is `asking` waits for an approval. */
  status: z.enum(["waiting", "running", "asking", ...FinishReason.options, "skipped", "dropped"]),
  /** Its planned time, or when it was asked for. */
  at: z.iso.datetime(),
  startedAt: z.iso.datetime().nullable(),
  /** How often its alert came again. */
  repeats: z.number(),
  /** Why it did not run, or why its answer did not reach Slack. */
  note: z.string().nullable(),
  /** These two are for the owner alone. `outcome` is the start of the answer, or the error. */
  conversationId: z.string().nullable(),
  outcome: z.string().nullable(),
});
export type Run = z.infer<typeof Run>;

export const RUN_LABELS: Record<Run["status"], string> = {
  waiting: "Waiting",
  running: "Running",
  asking: "Needs approval",
  answered: "Answered",
  cancelled: "Stopped",
  limit: "Out of steps",
  failed: "Failed",
  skipped: "Skipped",
  dropped: "Dropped",
};

export const Schedule = Times.extend({
  id: z.string(),
  name: z.string(),
  owner: Named,
  /** Null for anyone but the owner. */
  prompt: z.string().nullable(),
  /** These two are null for a trigger. */
  cron: z.string().nullable(),
  timeZone: z.string().nullable(),
  /** Where a trigger takes its alerts. */
  alertUrl: z.string().nullable(),
  slackChannel: Named.nullable(),
  status: z.enum(["active", "paused", "ended"]),
  /** Why it is not active. */
  because: z.string().nullable(),
  waitingAlerts: z.number(),
  lastRun: Run.nullable(),
});
export type Schedule = z.infer<typeof Schedule>;

export const STATUS_LABELS: Record<Schedule["status"], string> = {
  active: "Active",
  paused: "Paused",
  ended: "Ended",
};

export function nounOf({ cron }: { cron: string | null }): "schedule" | "trigger" {
  return cron === null ? "trigger" : "schedule";
}

/** As in "Mon 4 Jan 2027, 08:00". With no zone, it is this machine's. */
export function describeTime(at: Date | string, timeZone: string | null): string {
  const options = { timeZone: timeZone ?? undefined };
  const date = new Date(at);
  const weekday = date.toLocaleString("en-GB", { ...options, weekday: "short" });
  return `${weekday} ${date.toLocaleString("en-GB", { ...options, dateStyle: "medium", timeStyle: "short" })}`;
}

const LATE_MS = 2 * 60_000;

/** What began a run, in a few words. */
export function describeCause({ cause, at, startedAt, repeats }: Run): string {
  if (cause === "person") return "Run by hand";
  if (cause === "alert") return repeats > 0 ? `Alert, sent ${repeats + 1} times` : "Alert";
  const isLate = startedAt !== null && Date.parse(startedAt) - Date.parse(at) > LATE_MS;
  return isLate ? "Caught up after downtime" : "On schedule";
}

/** What deleting it loses, for the question that comes first. */
export function describeLoss(schedule: Schedule): string {
  const waiting = schedule.waitingAlerts > 0 ? " The alerts that wait are lost." : "";
  return `This deletes the ${nounOf(schedule)} and its history, and stops a run that is under way.${waiting} The conversations are kept.`;
}

export type ScheduleActivities = {
  wakeSchedule(scheduleId: string): Promise<void>;
  /** Records how runs ended, and hands their answers to the delivery workflow. */
  reportEndedRuns(scheduleId: string): Promise<void>;
  /** Claims the time that has come, or the oldest alert, unless a run is under way. */
  beginDueRun(scheduleId: string): Promise<Next>;
  /** Gives its Temporal Schedule the next times, pauses it or deletes it, as the row says. */
  setClock(scheduleId: string): Promise<void>;
};

export type ScheduleAdapter = {
  /** Asks Slack about allowed channels whose names Rove does not know yet. It never rejects. */
  meetChannels(): Promise<void>;
};

/** What a Temporal Schedule is to hold. With no times it is paused. `note` differs whenever the times do. */
export type Alarm = { note: string; times: Date[] };

/** Keeps Temporal's Schedules in step with the rows. Nothing here rejects: reconcile makes up for a loss. */
export type Clock = {
  /** Undefined deletes it. */
  set(scheduleId: string, alarm: Alarm | undefined): Promise<void>;
  /** What Temporal holds, by schedule, as of a moment ago. Undefined if it cannot say. */
  list(): Promise<Map<string, { note?: string; paused: boolean }> | undefined>;
};
