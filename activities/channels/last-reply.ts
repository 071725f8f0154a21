import type { StoredEvent } from "../../core/events.ts";
import type { TurnState } from "../../db/channels/news.ts";

export type Finished = Extract<StoredEvent, { type: "turn.finished" }>;

/** How the turn ended, if this event is its last reply. */
export function endingAfter(reply: StoredEvent, { events }: TurnState): Finished | undefined {
  const next = events.find(({ seq }) => seq > reply.seq);
  return next?.type === "turn.finished" ? next : undefined;
}
