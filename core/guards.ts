/** A guarded change is one call that makes a change. Its guard then repeats a check, and runs an undo if that fails. */
import { z } from "zod";
import type { Next } from "./jobs.ts";
import { JsonObject } from "./json.ts";
import { Named } from "./people.ts";
import { plural } from "./text.ts";

/** Each says "idle" once its part of the story is over. */
export type GuardActivities = {
  awaitChange(id: string): Promise<Next>;
  /** With "due", a check waits as the next call of the guard's errand. */
  awaitNextCheck(id: string): Promise<Next | "due">;
  undoIfFailed(id: string): Promise<Next>;
};

export const GUARD_TOOL = "guarded_change";

export const PARTS = ["change", "check", "undo"] as const;
export type PartName = (typeof PARTS)[number];

export const PART_LABELS: Record<PartName, string> = {
  change: "Change",
  check: "Check",
  undo: "Undo",
};

const Part = z.object({ tool: z.string(), input: JsonObject });
export type Part = z.infer<typeof Part>;

/** The arguments of a guarded change. */
export const Plan = z.object({
  change: Part,
  check: Part,
  undo: Part,
  periodSeconds: z.number(),
  intervalSeconds: z.number(),
  reason: z.string().optional(),
});
export type Plan = z.infer<typeof Plan>;

/** Undefined for any other call, and for a guarded change whose arguments were malformed. */
export function planOf({ tool, input }: Part): Plan | undefined {
  return tool === GUARD_TOOL ? Plan.safeParse(input).data : undefined;
}

export const GuardStatus = z.enum([
  "changing",
  "checking",
  "undoing",
  "kept",
  "undone",
  "failed",
  "stopped",
  "abandoned",
  "not-undone",
]);
export type GuardStatus = z.infer<typeof GuardStatus>;

export const GUARD_LABELS: Record<GuardStatus, string> = {
  changing: "Making the change",
  checking: "Checking",
  undoing: "Undoing",
  kept: "Kept",
  undone: "Undone",
  failed: "Change failed",
  stopped: "Stopped",
  abandoned: "Left unchecked",
  "not-undone": "Not undone",
};

export const UNDER_WAY: GuardStatus[] = ["changing", "checking", "undoing"];
/** The change may be in place with nothing to guard it, so these stay in the inbox until dismissed. */
export const TROUBLED: GuardStatus[] = ["abandoned", "not-undone"];

export const Guard = z.object({
  /** Also the id of the errand that shows it in its conversation. */
  id: z.string(),
  conversationId: z.string(),
  /** The call that made the change. */
  callId: z.string(),
  approvalId: z.string().optional(),
  requester: Named,
  /** As on an approval. */
  unlisted: z.literal(true).optional(),
  plan: Plan,
  status: GuardStatus,
  /** A sentence or two on how it stands. It never quotes a tool's output. */
  standing: z.string(),
  checksPassed: z.number(),
  startedAt: z.iso.datetime(),
  /** The end of its period, once the checks have begun. */
  endsAt: z.iso.datetime().optional(),
  dismissed: z.boolean(),
});
export type Guard = z.infer<typeof Guard>;

/** As in "1 hour 30 minutes". */
export function describeSeconds(total: number): string {
  const counts = {
    hour: Math.floor(total / 3600),
    minute: Math.floor(total / 60) % 60,
    second: total % 60,
  };
  return Object.entries(counts)
    .flatMap(([unit, count]) => (count > 0 ? plural(count, unit) : []))
    .join(" ");
}

/** As in "The check runs every 30 seconds for 10 minutes after the change. If it fails, the undo runs once." */
export function describePlan({ periodSeconds, intervalSeconds }: Plan): string {
  const every = describeSeconds(intervalSeconds).replace(/^1 (?=\w+$)/, "");
  return `The check runs every ${every} for ${describeSeconds(periodSeconds)} after the change. If it fails, the undo runs once.`;
}
