/** All that a channel is told of a run: its final answer. The prompt, the alert, the calls and any error stay its owner's. */
import type { JsonObject } from "../../../core/json.ts";
import { nounOf } from "../../../core/schedules.ts";
import type { Post } from "../../../db/channels/deliveries.ts";
import type { ScheduleRow } from "../../../db/schedules/read.ts";
import type { EndedRun } from "../../../db/schedules/runs.ts";
import { bold, lines, type Payload } from "./blocks.ts";
import { renderMarkdown } from "./markdown.ts";
import { escapeText } from "./rich-text.ts";

const NO_ANSWER = "This run ended without an answer. Its owner can see why in Rove.";

export function planReport(
  destination: string,
  schedule: ScheduleRow,
  { reason, answer }: EndedRun,
): Post[] {
  const { name, ownerName } = schedule;
  const heading = lines([bold(name), ` · ${ownerName}’s ${nounOf(schedule)}`]);
  const parts = renderMarkdown((reason === "answered" && answer?.trim()) || NO_ANSWER);
  // Each part says whose it is, since other posts can come between them.
  return parts.map(({ text, blocks }) => {
    const payload: Payload = { text: `${escapeText(name)}: ${text}`, blocks: [heading, ...blocks] };
    return { kind: "reply", destination, thread: null, payload: payload as unknown as JsonObject };
  });
}
