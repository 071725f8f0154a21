import { createInterface } from "node:readline";
import { Refusal } from "../../core/errors.ts";
import { isExpected } from "../errors.ts";
import type { Keyboard } from "../terminal/keyboard.ts";
import type { Chat } from "./chat.ts";
import { listModels, parseCommand, showHelp, switchModel, typedPath } from "./commands.ts";
import { Conversation } from "./conversation.ts";
import { deleteIfSure, describeExpiry } from "./retention.ts";
import { showSources } from "./sources.ts";
import { contextAfter, type Ending, runTurn, type Turn, whyNoAnswer } from "./turn.ts";

/** Takes messages and slash commands until the person leaves or the input ends. */
export async function chatLoop(chat: Chat): Promise<void> {
  const { attachments, transcript, keyboard } = chat;
  let conversation = new Conversation(chat, chat.model);
  let hasFailed = false;
  let hasToldExpiry = false;

  /** False if the chat should end. */
  async function take(start: Turn["start"]): Promise<boolean> {
    const ending = await runTurn(chat, conversation, { start });
    hasFailed = ending.reason === "failed";
    showSources(chat, ending);
    const context = contextAfter(ending);
    if (context) transcript.notice("dim", context);
    const problem = whyNoAnswer(ending);
    if (!problem) {
      await tellExpiry();
      return true;
    }
    transcript.notice(hasFailed ? "red" : "yellow", problem + offer(ending));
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
      case "/exit":
      case "/quit":
        return false;
      case "/new":
        startAfresh("Started a new conversation.");
        break;
      case "/delete":
        if (await deleteIfSure(chat, conversation))
          startAfresh("Deleted the conversation, and started a new one.");
        else transcript.notice("dim", "Nothing was deleted.");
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

  function startAfresh(sentence: string): void {
    conversation = new Conversation(chat, conversation.model);
    hasFailed = false;
    hasToldExpiry = false;
    transcript.forgetReasoning();
    transcript.notice("dim", sentence + stillInUse());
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
    keyboard.holdTypedAhead();
    transcript.notice("red", error.message);
    if (conversation.hasUnsent) {
      const files = attachments.files.length > 0 ? ", and /detach takes its files off" : "";
      transcript.notice("yellow", `Your message is kept: /retry sends it${files}.`);
    }
    return true;
  }

  if (attachments.files.length > 0) transcript.notice("dim", attachments.describe());
  for await (const text of keyboard ? typed(chat, keyboard) : piped(chat)) {
    if (!(await obey(text).catch(report))) return;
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

async function* typed({ screen }: Chat, keyboard: Keyboard): AsyncGenerator<string> {
  for (;;) {
    const exit = new AbortController();
    const interrupt = (): void => exit.abort();
    process.on("SIGINT", interrupt);
    const text = await keyboard.read([[["bold", "cyan"], "› "]], exit.signal);
    process.off("SIGINT", interrupt);
    if (text === undefined) return;
    if (!text.trim()) continue;
    screen.line();
    yield text;
  }
}

async function* piped({ transcript }: Chat): AsyncGenerator<string> {
  try {
    for await (const line of createInterface({ input: process.stdin })) {
      const text = line.trim();
      if (!text) continue;
      transcript.showMessage(text);
      yield text;
    }
  } finally {
    process.stdin.destroy();
  }
}
