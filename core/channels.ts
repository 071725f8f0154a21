import { z } from "zod";
import type { Next } from "./jobs.ts";

/** Where on a channel: `connection` is `slack`, `tenant` a workspace, and `destination` one of its channels. */
export type Place = { connection: string; tenant: string; destination: string };

/** One thread is one conversation. `direct` means that only one person can read it. */
export type Thread = Place & { thread: string; direct: boolean };

export const DeliveryKind = z.enum(["reply", "progress", "approval", "notice"]);
export type DeliveryKind = z.infer<typeof DeliveryKind>;

/** A `doubtful` one may have arrived and is being looked for. If that cannot be told, it ends as `unknown`. */
export type DeliveryStatus =
  "waiting" | "sending" | "doubtful" | "delivered" | "failed" | "unknown";

/** A delivery that did not arrive, or may not have. */
export const Undelivered = z.object({
  id: z.string(),
  connection: z.string(),
  destination: z.string(),
  destinationName: z.string().nullable(),
  thread: z.string().nullable(),
  kind: DeliveryKind,
  status: z.enum(["failed", "unknown"]),
  problem: z.string(),
  at: z.iso.datetime(),
});
export type Undelivered = z.infer<typeof Undelivered>;

export type ChannelActivities = {
  /** Turns the thread's oldest stored message into a turn. */
  takeArrival(conversationId: string): Promise<Next>;
  /** Posts what the conversation has not yet told its channels, in order. */
  deliver(conversationId: string): Promise<Next>;
};
