import { z } from "zod";

export const Span = z.object({
  /**
   * `queued` is behind an earlier turn, `approval` waits for people, and `held` is any other wait of
   * a call: for its time, or for a worker.
   */
  kind: z.enum(["queued", "model", "approval", "held", "tool"]),
  /** Counted from when the message was accepted. */
  startMs: z.number(),
  endMs: z.number(),
  callId: z.string().optional(),
});
export type Span = z.infer<typeof Span>;

/** Where a turn's time went. Its spans are in order and never overlap. */
export const TurnTimeline = z.object({
  totalMs: z.number(),
  finished: z.boolean(),
  spans: z.array(Span),
  /** The turn's page in the Temporal UI, for admins. */
  workflowPath: z.string().optional(),
});
export type TurnTimeline = z.infer<typeof TurnTimeline>;

/** In epoch milliseconds. Null is for what has not happened. */
export type TurnTimes = {
  acceptedMs: number;
  /** When the turn before it ended, or now if that has not. */
  unblockedMs: number | null;
  /** Now, if it is unfinished. */
  endMs: number;
  finished: boolean;
  /** It was stopped or ran out of steps, so its calls may be the last that it did. */
  cutShort: boolean;
  /** False for an errand, and for a turn that is still in line. */
  asksModel: boolean;
  /** In the order that they run. */
  calls: {
    id: string;
    requestedMs: number;
    hasApproval: boolean;
    settledMs: number | null;
    startedMs: number | null;
    finishedMs: number | null;
  }[];
};

/** A shorter pause between two spans is only Rove's own bookkeeping. */
const HELD_MS = 1000;

export function toTimeline(turn: TurnTimes): TurnTimeline {
  const { acceptedMs, finished } = turn;
  const totalMs = Math.max(0, Math.round(turn.endMs - acceptedMs));
  const spans: Span[] = [];
  let reached = 0;

  function advance(
    kind: Span["kind"],
    until: number | null,
    leastMs: number,
    callId?: string,
  ): void {
    const endMs = Math.min(totalMs, Math.round((until ?? turn.endMs) - acceptedMs));
    const startMs = reached;
    reached = Math.max(reached, endMs);
    if (reached - startMs >= leastMs)
      spans.push({ kind, startMs, endMs: reached, ...(callId && { callId }) });
  }

  if (turn.unblockedMs !== null) advance("queued", turn.unblockedMs, 1);
  for (const { id, requestedMs, hasApproval, settledMs, startedMs, finishedMs } of turn.calls) {
    if (turn.asksModel) advance("model", requestedMs, 1);
    if (hasApproval) advance("approval", settledMs, 1, id);
    advance("held", startedMs ?? finishedMs, HELD_MS, id);
    if (startedMs !== null) advance("tool", finishedMs, 0, id);
  }
  if (turn.asksModel) advance("model", null, turn.cutShort && turn.calls.length > 0 ? HELD_MS : 1);
  return { totalMs, finished, spans };
}
