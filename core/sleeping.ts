/** A call sleeps when it is allowed, but only for a later time or within a window that is not open. */
import { z } from "zod";
import { PARTS, type Part, planOf } from "./guards.ts";
import type { Next } from "./jobs.ts";
import { canonicalJson, JsonObject } from "./json.ts";
import { Named } from "./people.ts";
import {
  areOpen,
  describeMoment,
  describeWindows,
  nextOpening,
  type Opening,
  type Window,
} from "./policy/windows.ts";

export type SleepActivities = {
  /** Hands the errand back to the door once its time has come, or says how long there is to go. */
  wakeIfDue(turnId: string): Promise<Next>;
};

export const SleepingCall = z.object({
  callId: z.string(),
  conversationId: z.string(),
  tool: z.string(),
  input: JsonObject,
  requester: Named,
  /** As on an approval. */
  unlisted: z.literal(true).optional(),
  /** Absent if a rule allowed it. */
  approvalId: z.string().optional(),
  approvers: z.array(Named),
  rule: z.string(),
  runAt: z.iso.datetime(),
  /** If it has not started by then, it never does. */
  runBy: z.iso.datetime(),
  mayRevoke: z.boolean(),
});
export type SleepingCall = z.infer<typeof SleepingCall>;

/** The same for two calls that do the same. A model seldom gives a command the same reason or time limit twice. */
export function effectOf(call: Part): string {
  const plan = planOf(call);
  if (plan) return JSON.stringify(PARTS.map((name) => effectOf(plan[name])));
  const { tool, input } = call;
  const { reason, timeoutSeconds, ...essence } = input;
  return canonicalJson({ tool, input: tool === "run_command" ? essence : input });
}

/** How late a call that was approved for a time may still start. */
export const GRACE_MINUTES = 15;
export const MAX_DAYS_AHEAD = 30;
/** For a clock that is a little behind Rove's. */
const SKEW_MS = 60_000;

/** When a call may start: at the time that its approvers chose, or else in its windows' next opening. */
export function planStart(
  windows: Window[],
  runAt: Date | undefined,
  now: Date,
): Opening | undefined {
  if (!runAt) return nextOpening(windows, now);
  const latest = new Date(runAt.getTime() + GRACE_MINUTES * 60_000);
  const isBounded = windows.length > 0 && areOpen(windows, runAt);
  const closesAt = (isBounded && nextOpening(windows, runAt)?.closesAt) || latest;
  return { opensAt: runAt, closesAt: closesAt < latest ? closesAt : latest };
}

/** Why a request cannot be approved for this time, or undefined when it can. */
export function whyNotAt(
  runAt: Date,
  { windows = [], runAt: agreed }: { windows?: Window[] | undefined; runAt?: string | undefined },
  now: Date,
): string | undefined {
  const zone = windows[0]?.timeZone;
  if (agreed)
    return runAt.getTime() === Date.parse(agreed)
      ? undefined
      : `Someone has approved this for ${describeMoment(agreed, zone)}. Approve it for that time too, or deny it.`;
  const aheadMs = runAt.getTime() - now.getTime();
  if (aheadMs < -SKEW_MS) return `${describeMoment(runAt, zone)} has passed.`;
  if (aheadMs > MAX_DAYS_AHEAD * 86_400_000)
    return `A call can be put off by ${MAX_DAYS_AHEAD} days at most.`;
  if (areOpen(windows, runAt)) return undefined;
  const next = nextOpening(windows, runAt);
  const hint = next ? ` The next opening is ${describeMoment(next.opensAt, zone)}.` : "";
  return `${describeMoment(runAt, zone)} is outside its window. ${describeWindows(windows)}${hint}`;
}
