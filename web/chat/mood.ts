import type { Expression } from "../ui/avatar.tsx";
import type { Call, Turn } from "./transcript.ts";

/** The avatar's face for a turn, and the words for it unless the turn has its own. */
export function moodOf({ parts, partial, finish }: Turn): {
  expression: Expression;
  words?: string;
} {
  const calls = parts.filter((part): part is Call => part.kind === "call");
  const isUnknown = calls.some(({ status, answer }) => status === "unknown" && !answer);
  if (finish) return { expression: isUnknown || finish.reason === "failed" ? "unsure" : "idle" };
  if (calls.some(({ status }) => status === "running"))
    return { expression: "thinking", words: "Running…" };
  const waiting = calls.find(({ status }) => status === "waiting");
  if (waiting?.approval?.status === "pending")
    return { expression: "unsure", words: "Waiting for approval" };
  if (waiting) return { expression: "thinking", words: "Waiting to run…" };
  return { expression: "thinking", words: partial.text ? "Writing…" : "Thinking…" };
}
