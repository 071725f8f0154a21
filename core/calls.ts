import { z } from "zod";
import type { PartName } from "./guards.ts";
import { JsonObject } from "./json.ts";
import { Named } from "./people.ts";
import type { Subject } from "./policy/judge.ts";

export type ToolSpec = { name: string; description: string; inputSchema: JsonObject };

/** Exactly what a call would do. An approval is bound to its digest. */
export type Action = {
  tool: string;
  input: JsonObject;
  /** Changes whenever the same input would reach something else, which voids a waiting approval. */
  revision: string;
  /** Rove's own words on what would happen, for the approver. */
  summary: string;
  /** Set when the action escapes Rove's safeguards. */
  warning?: string;
  subject: Subject;
  /** For a guarded change, the digests that its later parts must still have when they run. */
  partDigests?: { check: string; undo: string };
};

export const OutcomeStatus = z.enum([
  "succeeded",
  "failed",
  "denied",
  "expired",
  "stale",
  "cancelled",
  "unknown",
  // It goes on as a sleeping call, in an errand of its own.
  "deferred",
]);
export type OutcomeStatus = z.infer<typeof OutcomeStatus>;

/** A document that a result quotes. `path` is its page in the web app. */
export const Citation = z.object({ title: z.string(), path: z.string() });
export type Citation = z.infer<typeof Citation>;

/** How a call ended. `output` is what people see and what the model is told. */
export type Outcome = { status: OutcomeStatus; output: string; citations?: Citation[] };

export type CallStatus = "waiting" | "running" | OutcomeStatus;

export const UNKNOWN_OUTCOME: Outcome = {
  status: "unknown",
  output:
    "Outcome unknown: this call was interrupted while it was running, so it may have happened in " +
    "full, in part or not at all. It was not run again. Check its effects before repeating it.",
};

/** A call that waits for a person to say whether it happened. */
export const UnknownOutcome = z.object({
  callId: z.string(),
  conversationId: z.string(),
  tool: z.string(),
  input: JsonObject,
  requester: Named,
  startedAt: z.iso.datetime(),
});
export type UnknownOutcome = z.infer<typeof UnknownOutcome>;

export const CANCELLED_OUTCOME: Outcome = {
  status: "cancelled",
  output: "Not run: the turn was cancelled first.",
};

export const TOOL_CHANGED = "its tool or that tool's settings changed";

export function staleOutcome(because = TOOL_CHANGED): Outcome {
  return {
    status: "stale",
    output: `Not run: the request is stale, because ${because}. Ask again if it is still needed.`,
  };
}

/** A call that only reads, or may be repeated, leaves nothing to wonder about, so no person is asked. */
export function interruptedOutcome(subject: Subject | null, part?: PartName | null): Outcome {
  // Were it `failed`, Rove's own trouble would undo a good change.
  if (part === "check") return { status: "cancelled", output: "Rove was interrupted." };
  return subject?.readOnly || subject?.repeatable
    ? { status: "failed", output: "Rove was interrupted. Make the call again." }
    : UNKNOWN_OUTCOME;
}

export function deniedOutcome(explanation: string): Outcome {
  return { status: "denied", output: `Not run. ${explanation}` };
}

/** A provider's ids repeat or go missing, so a call is named by its place. */
export function callId(turnId: string, step: number, position: number): string {
  return `${turnId}.${step}.${position}`;
}
