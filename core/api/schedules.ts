import { z } from "zod";
import { Named } from "../people.ts";
import { MAX_ALERT_BYTES, Run, Schedule, Task, Times, Timing } from "../schedules.ts";
import { ById, Empty, Page, Paging, type Routes } from "./route.ts";

const ONE = { access: "person", params: ById } as const;
const Secret = z.object({ secret: z.string() });

export const scheduleRoutes = {
  listSchedules: {
    method: "GET",
    path: "/api/schedules",
    summary: "List your schedules and triggers or, for an admin who asks, everyone's",
    access: "person",
    query: z.object({ all: z.enum(["true", "false"]).default("false") }),
    response: Page(Schedule),
  },
  createSchedule: {
    method: "POST",
    path: "/api/schedules",
    summary: "Run a prompt at set times, as yourself",
    access: "person",
    body: Task.extend(Timing.shape),
    response: Schedule,
  },
  createTrigger: {
    method: "POST",
    path: "/api/triggers",
    summary: "Run a prompt for each alert, as yourself. Its secret is shown only now",
    access: "person",
    body: Task,
    response: Schedule.extend(Secret.shape),
  },
  previewSchedule: {
    method: "POST",
    path: "/api/schedules/preview",
    summary: "Put a cron expression in words, with its next times",
    access: "person",
    body: Timing,
    response: Times,
  },
  listScheduleChannels: {
    method: "GET",
    path: "/api/schedules/channels",
    summary: "List the Slack channels that your runs may post in",
    access: "person",
    response: Page(Named),
  },
  getSchedule: {
    ...ONE,
    method: "GET",
    path: "/api/schedules/:id",
    summary: "Read a schedule or trigger",
    response: Schedule,
  },
  editSchedule: {
    ...ONE,
    method: "PUT",
    path: "/api/schedules/:id",
    summary: "Change the given fields of your schedule or trigger",
    body: Task.extend(Timing.shape).partial(),
    response: Schedule,
  },
  deleteSchedule: {
    ...ONE,
    method: "DELETE",
    path: "/api/schedules/:id",
    summary: "Delete it and its history, and stop its run. The conversations are kept",
    response: Empty,
  },
  pauseSchedule: {
    ...ONE,
    method: "POST",
    path: "/api/schedules/:id/pause",
    summary: "Begin no more runs. One that is under way goes on",
    response: Schedule,
  },
  resumeSchedule: {
    ...ONE,
    method: "POST",
    path: "/api/schedules/:id/resume",
    summary: "Go on from now, without making up for the pause",
    response: Schedule,
  },
  runSchedule: {
    ...ONE,
    method: "POST",
    path: "/api/schedules/:id/run",
    summary: "Run it now; 409 while a run is under way",
    response: z.object({ conversationId: z.string() }),
  },
  listRuns: {
    ...ONE,
    method: "GET",
    path: "/api/schedules/:id/runs",
    summary: "List its runs, newest first",
    query: Paging,
    response: Page(Run),
  },
  replaceTriggerSecret: {
    ...ONE,
    method: "POST",
    path: "/api/triggers/:id/secret",
    summary: "Replace a trigger's secret. The old one stops working",
    response: Secret,
  },
  receiveAlert: {
    method: "POST",
    path: "/api/triggers/:id/alerts",
    summary:
      "Any text, with the trigger's secret as a bearer token or password: 202 once stored, and 200 for a repeat",
    access: "open",
    params: ById,
    fileBytes: MAX_ALERT_BYTES,
  },
} as const satisfies Routes;
