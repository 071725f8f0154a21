import { untilInterrupted } from "../terminal/keys.ts";
import type { Span } from "../terminal/screen.ts";
import { clock } from "../terminal/time.ts";
import type { Chat } from "./chat.ts";
import type { Conversation } from "./conversation.ts";

const QUESTION: Span[] = [
  ["bold", "Delete this conversation for good?"],
  ["dim", " y / n "],
  ["cyan", "› "],
];

export async function describeExpiry(conversation: Conversation): Promise<string> {
  const { held, expiresAt, erasedAt } = await conversation.read();
  if (held) return "This conversation is under a legal hold: it cannot expire or be deleted.";
  const erased = erasedAt ? `Earlier messages expired and were erased at ${clock(erasedAt)}. ` : "";
  const next = expiresAt
    ? `If it stays idle, this conversation expires at ${clock(expiresAt)}.`
    : "This conversation is empty.";
  return erased + next;
}

/** At a terminal it asks first. False if the person declined. */
export async function deleteIfSure(
  { keyboard }: Chat,
  conversation: Conversation,
): Promise<boolean> {
  await conversation.read();
  if (keyboard) {
    using leave = untilInterrupted();
    const answer = await keyboard.ask(() => QUESTION, leave.signal);
    if (!/^y(es)?$/i.test(answer?.trim() ?? "")) return false;
  }
  await conversation.delete();
  return true;
}
