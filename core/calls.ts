import { z } from "zod";
import type { JsonObject } from "./json.ts";

/** Exactly what a call would do. An approval is bound to its digest. */
export type Action = {
  tool: string;
  input: JsonObject;
  /** Changes whenever the same input would reach something else, which voids a waiting approval. */
  revision: string;
  /** Rove's own words on what would happen, for the approver. */
  summary: string;
  /** Set when the action escapes Rove's safeguards. Only an admin may approve it. */
  warning?: string;
};

export const OutcomeStatus = z.enum([
  "succeeded",
  "failed",
  "denied",
  "expired",
  "stale",
  "cancelled",
  "unknown",
]);
export type OutcomeStatus = z.infer<typeof OutcomeStatus>;

/** How a call ended. `output` is what people see and what the model is told. */
export type Outcome = { status: OutcomeStatus; output: string };

export type CallStatus = "waiting" | "running" | OutcomeStatus;

export const UNKNOWN_OUTCOME: Outcome = {
  status: "unknown",
  output:
    "Outcome unknown: Rove was interrupted while this was running, so it may have happened in " +
    "full, in part or not at all. It was not run again. Check its effects before repeating it.",
};

export const CANCELLED_OUTCOME: Outcome = {
  status: "cancelled",
  output: "Not run: the turn was cancelled first.",
};

/** A provider's ids repeat or go missing, so a call is named by its place. */
export function callId(turnId: string, step: number, position: number): string {
  return `${turnId}.${step}.${position}`;
}
