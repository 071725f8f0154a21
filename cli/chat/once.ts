import type { ConversationEvent } from "../../core/events.ts";
import { CommandError } from "../errors.ts";
import { stdout } from "../terminal/screen.ts";
import type { Chat } from "./chat.ts";
import { Conversation } from "./conversation.ts";
import { runTurn, whyNoAnswer } from "./turn.ts";

/** Sends one message. The answer alone goes to stdout, and everything else to the chat's screen. */
export async function chatOnce(chat: Chat, text: string): Promise<void> {
  // Whatever cuts the program short, a script must not take it for an answer.
  process.exitCode = 1;
  const conversation = new Conversation(chat.server, chat.retrier, chat.model);
  /** The latest reply, which is the answer unless more follows. */
  let reply: Extract<ConversationEvent, { type: "message.added" }> | undefined;

  function select(event: ConversationEvent): ConversationEvent[] {
    if (event.type.startsWith("text.") || event.type === "reasoning.delta") return [];
    if (event.type === "turn.finished" && event.reason === "answered") return [event];
    const earlier = reply ? [reply] : [];
    reply =
      event.type === "message.added" && event.message.role === "assistant" ? event : undefined;
    return reply ? earlier : [...earlier, event];
  }

  const start = (signal: AbortSignal): Promise<string | undefined> =>
    conversation.send(text, signal);
  const problem = whyNoAnswer(await runTurn(chat, conversation, { start, select }));
  if (problem) throw new CommandError(problem);
  process.exitCode = 0;
  stdout.write(reply?.message.text ?? "");
  stdout.endLine();
}
