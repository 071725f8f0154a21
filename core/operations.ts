import { z } from "zod";

/** One finding of `rove doctor`. Only `failed` makes it exit with an error. */
export const Check = z.object({
  name: z.string(),
  status: z.enum(["ok", "warning", "failed"]),
  /** What was found and, unless all is well, what to do about it. */
  message: z.string(),
});
export type Check = z.infer<typeof Check>;

export type Finding = Omit<Check, "name">;

export const ok = (message: string): Finding => ({ status: "ok", message });
export const warning = (message: string): Finding => ({ status: "warning", message });
export const failed = (message: string): Finding => ({ status: "failed", message });

/** Longer than any retry's wait plus a round of reconcile. */
export const STUCK_SECONDS = 120;

/** How many workflows of each kind are stuck, by Temporal's account. For turns and approvals, the rows tell. */
export type StuckJobs = Record<string, number>;

export type FinishedRequest = {
  method: string;
  /** The route's pattern. The path and the query string may hold text or a secret. */
  route: string;
  status: number;
  ms: number;
  personId?: string;
  /** The turn that it began, stopped or decided on. */
  turnId?: string;
};

export type FinishedActivity = {
  activityType: string;
  workflowId: string;
  attempt: number;
  outcome: "done" | "postponed" | "failed";
  ms: number;
  /** For an activity of a turn. */
  turn?: { id: string; hasEnded: boolean };
};

/** What the API and the worker are given, to tell an operator how Rove is doing. */
export type Operations = {
  noteRequest(request: FinishedRequest): void;
  noteActivity(activity: FinishedActivity): void;
  /** The whole installation's, in Prometheus's text format. */
  readMetrics(): Promise<string>;
  diagnose(): Promise<Check[]>;
};
