/** What happens in a conversation while its terminal is not waiting for a turn. */
import type { Approval } from "../../core/approvals.ts";
import type { ConversationEvent } from "../../core/events.ts";
import { isExpected } from "../errors.ts";
import { untilInterrupted } from "../terminal/keys.ts";
import { ANSWER_HELP, PROMPT, parseAnswer, tooTall } from "../terminal/question.ts";
import { whyNotAsked } from "../terminal/standing.ts";
import type { Chat } from "./chat.ts";
import type { Conversation } from "./conversation.ts";

/** Shows an event whose request, if it has one, must not take over the keyboard. */
export function showAside(chat: Chat, event: ConversationEvent): void {
  chat.transcript.show(event);
  if (event.type === "approval.changed" && event.approval.status === "pending")
    showWaitingAside(chat, event.approval);
}

export function showWaitingAside({ transcript, person, keyboard }: Chat, approval: Approval): void {
  const how = keyboard?.isComposing
    ? "Type /approve to answer."
    : `Decide with \`rove approve ${approval.id}\`.`;
  transcript.showWaiting(approval, `Waiting for approval. ${whyNotAsked(person, approval) ?? how}`);
  transcript.end();
}

/** Shows notices, and turns that were begun elsewhere, above the prompt until `signal` fires. */
export async function watch(
  chat: Chat,
  conversation: Conversation,
  signal: AbortSignal,
): Promise<void> {
  if (!conversation.id) return;
  const held: ConversationEvent[] = [];
  const release = (): void => {
    for (const event of held.splice(0)) showAside(chat, event);
  };
  try {
    for await (const event of conversation.events(signal)) {
      if (conversation.progress.isErrand(event.turnId)) held.push(event);
      else showAside(chat, event);
      if (!chat.transcript.isReplying) release();
      chat.screen.redraw();
    }
  } catch (error) {
    // The next message meets the same refusal, and reports it.
    if (!isExpected(error)) throw error;
  }
  release();
}

/** Asks about the oldest request that this person's yes would count for. */
export async function answerAside(chat: Chat, { progress }: Conversation): Promise<void> {
  const { keyboard, transcript, screen, server, person } = chat;
  const approval = progress.pending.find((each) => !whyNotAsked(person, each));
  if (!approval || !keyboard)
    return transcript.notice("dim", "No request here waits for your answer.");
  using leave = untilInterrupted();
  using esc = keyboard.untilEscape();
  const rows = transcript.showRequest(approval);
  if (rows >= screen.rows) transcript.notice(...tooTall(rows));
  for (;;) {
    const line = await keyboard.ask(() => PROMPT, AbortSignal.any([leave.signal, esc.signal]));
    if (line === undefined) return transcript.notice("dim", "Nothing was decided.");
    const answer = parseAnswer(line);
    if (answer) {
      // The vote is bound to the digest, so it cannot approve an edit that was made meanwhile.
      const body = { ...answer, digest: approval.digest };
      return progress.note(await server.call("decide", { params: { id: approval.id }, body }));
    }
    transcript.notice(...ANSWER_HELP);
  }
}
