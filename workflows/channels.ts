import { deliver, takeArrival } from "./activities.ts";
import { workUntilIdle } from "./job.ts";

/** Makes turns of a thread's stored messages, in order, waiting whenever the channel cannot be asked about them. */
export function intake(conversationId: string): Promise<void> {
  return workUntilIdle(conversationId, () => takeArrival(conversationId));
}

/** Posts a conversation's events in order, waiting out rate limits and looking for doubtful posts. */
export function delivery(conversationId: string): Promise<void> {
  return workUntilIdle(conversationId, () => deliver(conversationId));
}
