import { Refusal } from "../../core/errors.ts";
import type { ConversationEvent } from "../../core/events.ts";
import { CommandError } from "../errors.ts";
import { stdout } from "../terminal/screen.ts";
import { paragraph } from "../terminal/wrap.ts";
import type { Chat } from "./chat.ts";
import { parseCommand, registerMessage } from "./commands.ts";
import { Conversation } from "./conversation.ts";
import { Reply } from "./reply.ts";
import { writeResumeSection } from "./resume-section.ts";
import { showSources } from "./sources.ts";
import { contextAfter, runTurn, whyNoAnswer } from "./turn.ts";

/** `-p`. The result alone goes to stdout, and everything else to the chat's screen. */
export async function chatOnce(chat: Chat, text: string): Promise<void> {
  // Whatever cuts the program short, a script must not take it for an answer.
  process.exitCode = 1;
  const { command, argument = "" } = parseCommand(text);
  if (command === undefined) return answerOnce(chat, text);
  if (command === "/register") return answerOnce(chat, registerMessage(chat));
  if (command !== "/generate-resume")
    throw new CommandError(`-p takes a message, /register or /generate-resume, not ${command}.`);
  if (chat.attachments.files.length > 0)
    throw new CommandError("/generate-resume takes no --file. Give the job description after it.");
  const body = { jobDescription: argument, model: chat.model };
  const isWritten = await writeResumeSection(chat, body, stdout).catch((error: unknown) => {
    throw error instanceof CommandError ? failure(error.message) : error;
  });
  if (isWritten) process.exitCode = 0;
}

async function answerOnce(chat: Chat, text: string): Promise<void> {
  using conversation = new Conversation(chat, chat.model);
  /** The latest reply, which is the answer unless more follows. */
  let reply: Extract<ConversationEvent, { type: "message.added" }> | undefined;

  function select(event: ConversationEvent): ConversationEvent[] {
    if (event.type.startsWith("text.") || event.type === "reasoning.delta") return [];
    if (event.type === "turn.finished" && event.reason === "answered") return [event];
    const earlier = reply ? [reply] : [];
    // There is no prompt at which to unfold the reasoning, so it is left out.
    reply =
      event.type === "message.added" && event.message.role === "assistant"
        ? { ...event, message: { ...event.message, reasoning: undefined } }
        : undefined;
    return reply ? earlier : [...earlier, event];
  }

  const start = (signal: AbortSignal): Promise<string | undefined> =>
    conversation.send(text, signal);
  const ending = await runTurn(chat, conversation, { start, select }).catch((error: unknown) => {
    throw error instanceof Refusal ? failure(error.message) : error;
  });
  const problem = whyNoAnswer(ending);
  if (problem) throw failure(problem);
  process.exitCode = 0;
  const answer = stdout.isLive ? new Reply(stdout, chat.server.origin) : undefined;
  answer?.add(reply?.message.text ?? "");
  answer?.end();
  if (!answer) stdout.write(reply?.message.text ?? "");
  stdout.endLine();
  showSources(chat, ending);
  if (chat.screen.stream.isTTY) paragraph(chat.screen, "dim", contextAfter(ending) ?? "");
}

/** The server's advice is written for a chat, and here an option does the same. */
function failure(sentence: string): CommandError {
  return new CommandError(sentence.replace(" with /model", " with --model"));
}
