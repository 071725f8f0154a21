import { Refusal } from "../../core/errors.ts";
import { isExpected } from "../errors.ts";
import type { Profiles } from "../profiles.ts";
import { answerAside } from "./aside.ts";
import type { Chat } from "./chat.ts";
import {
  complete,
  listModels,
  parseCommand,
  registerMessage,
  showHelp,
  switchModel,
  typedPath,
} from "./commands.ts";
import { Conversation } from "./conversation.ts";
import { pickEarlier, recallMessages, reopen } from "./earlier.ts";
import { piped, typed } from "./input.ts";
import { writeResumeSection } from "./resume-section.ts";
import { deleteIfSure, describeExpiry } from "./retention.ts";
import { showSources } from "./sources.ts";
import { statusLine } from "./status.ts";
import { contextAfter, type Ending, runTurn, type Turn, whyNoAnswer } from "./turn.ts";

/** Takes messages and slash commands until the person leaves or the input ends. */
export async function chatLoop(chat: Chat, profiles: Profiles): Promise<void> {
  const { attachments, transcript, keyboard, screen } = chat;
  let conversation = new Conversation(chat, chat.model);
  let recalling = new AbortController();
  let hasFailed = false;
  let hasToldExpiry = false;

  /** False if the chat should end. */
  async function take(start: Turn["start"]): Promise<boolean> {
    const ending = await runTurn(chat, conversation, { start, typing: keyboard });
    hasFailed = ending.reason === "failed";
    showSources(chat, ending);
    const context = contextAfter(ending);
    // Where there is a status line, that says it.
    if (context && !(keyboard && screen.isLive)) transcript.notice("dim", context);
    const problem = whyNoAnswer(ending);
    if (!problem) {
      await tellExpiry();
      return true;
    }
    transcript.notice(hasFailed ? "red" : "yellow", problem + offer(ending));
    keyboard?.composer.hold();
    if (keyboard) return ending.reason !== "left";
    process.exitCode = 1;
    // Whoever stops a piped turn does not want the lines after it sent.
    return hasFailed || ending.reason === "limit";
  }

  /** False if the chat should end. */
  async function obey(text: string): Promise<boolean> {
    const { command, argument } = parseCommand(text);
    switch (command) {
      case undefined:
        return take((signal) => conversation.send(text, signal));
      case "/retry":
        return take((signal) => conversation.retry(signal));
      case "/continue":
        return take(() => conversation.resume());
      case "/register": {
        const message = registerMessage(chat);
        return take((signal) => conversation.send(message, signal));
      }
      case "/generate-resume":
        await writeResumeSection(chat, {
          jobDescription: argument ?? "",
          model: conversation.model,
        });
        break;
      case "/resume":
        return resume();
      case "/approve":
        await answerAside(chat, conversation);
        break;
      case "/exit":
      case "/quit":
        return false;
      case "/new":
        startAfresh("Started a new conversation.");
        break;
      case "/delete":
        if (await deleteIfSure(chat, conversation)) {
          startAfresh("Deleted the conversation, and started a new one.");
          recallAfresh();
        } else transcript.notice("dim", "Nothing was deleted.");
        break;
      case "/expiry":
        transcript.notice("dim", await describeExpiry(conversation));
        break;
      case "/model":
        if (argument) {
          const next = hasFailed || conversation.hasUnsent ? " Type /retry to go on with it." : "";
          transcript.notice("dim", (await switchModel(chat, conversation, argument)) + next);
        } else await listModels(chat, conversation);
        break;
      case "/file":
        if (argument) await attachments.add(typedPath(argument));
        transcript.notice("dim", attachments.describe());
        break;
      case "/detach":
        attachments.remove(attachments.files);
        transcript.notice("dim", attachments.describe());
        break;
      case "/reasoning":
        transcript.showReasoning();
        break;
      case "/help":
        showHelp(chat);
        break;
      default:
        transcript.notice("yellow", `There is no ${command} command; /help lists them.`);
    }
    return true;
  }

  /** False if the chat should end. */
  async function resume(): Promise<boolean> {
    const listed = await pickEarlier(chat, conversation.id);
    if (!listed) return true;
    moveTo(await reopen(chat, listed));
    for (;;) {
      const { running } = conversation.progress;
      if (!running) return true;
      if (!(await take(async () => running))) return false;
    }
  }

  function moveTo(next: Conversation): void {
    conversation[Symbol.dispose]();
    conversation = next;
    hasFailed = false;
    hasToldExpiry = false;
  }

  function startAfresh(sentence: string): void {
    moveTo(new Conversation(chat, conversation.model));
    transcript.forget();
    transcript.notice("dim", sentence + stillInUse());
  }

  /** Fills the history with what the server still has. The prompt neither waits for it nor fails without it. */
  function recallAfresh(): void {
    const editor = keyboard?.composer.editor;
    if (!editor) return;
    recalling.abort();
    recalling = new AbortController();
    editor.history = [];
    recallMessages(chat, recalling.signal).then(
      (texts) => {
        editor.history = [...new Set([...editor.history, ...texts])];
      },
      () => {},
    );
  }

  /** Once for each conversation, and to a person only. An answer does not fail for want of it. */
  async function tellExpiry(): Promise<void> {
    if (!keyboard || hasToldExpiry) return;
    const sentence = await describeExpiry(conversation).catch(() => undefined);
    hasToldExpiry = sentence !== undefined;
    if (sentence) transcript.notice("dim", sentence);
  }

  function stillInUse(): string {
    const model = conversation.model ? ` The model is ${conversation.model}.` : "";
    return attachments.files.length > 0 ? `${model} ${attachments.describe()}` : model;
  }

  /** A script ends here. A person goes on, but nothing that they typed ahead is sent as if all were well. */
  function report(error: unknown): true {
    const isSignedOut = error instanceof Refusal && error.status === 401;
    if (!keyboard || !isExpected(error) || isSignedOut) throw error;
    keyboard.composer.hold();
    transcript.notice("red", error.message);
    if (conversation.hasUnsent) {
      const files = attachments.files.length > 0 ? ", and /detach takes its files off" : "";
      transcript.notice("yellow", `Your message is kept: /retry sends it${files}.`);
    }
    return true;
  }

  if (attachments.files.length > 0) transcript.notice("dim", attachments.describe());
  if (keyboard) {
    keyboard.composer.complete = (text) => complete(chat, profiles, text);
    keyboard.composer.status = (columns) => statusLine(chat, conversation, columns);
    keyboard.showComposer();
    recallAfresh();
  }
  try {
    for await (const text of keyboard ? typed(chat, keyboard, () => conversation) : piped(chat)) {
      if (!(await obey(text).catch(report))) return;
    }
  } finally {
    transcript.end();
    recalling.abort();
    conversation[Symbol.dispose]();
  }
}

/** What to type next, after the sentence on why there was no answer. */
function offer(ending: Ending): string {
  if (ending.reason === "limit") return " Type /continue to go on.";
  if (ending.reason === "unsent") return " Type /retry to send it; it cannot arrive twice.";
  if (ending.reason !== "failed") return "";
  if (ending.error?.includes("/model")) return " Type /model NAME, then /retry.";
  return ending.error?.includes("monthly budget")
    ? " Then type /retry."
    : " Type /retry to try again.";
}
