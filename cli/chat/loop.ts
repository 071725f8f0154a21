import { createInterface } from "node:readline";
import { Refusal } from "../../core/errors.ts";
import { isExpected } from "../errors.ts";
import type { Keyboard } from "../terminal/keyboard.ts";
import type { Chat } from "./chat.ts";
import { Conversation } from "./conversation.ts";
import { type Ending, runTurn, type Turn, whyNoAnswer } from "./turn.ts";

const HELP: [keys: string, meaning: string][] = [
  ["/new", "Start a new conversation"],
  ["/retry", "Try a failed turn again; no command is repeated"],
  ["/continue", "Go on after the step budget"],
  ["/exit, /quit", "Leave, as Ctrl+D does"],
  ["Ctrl+C", "Stop the turn; at the prompt, leave"],
];

const OFFERS: Partial<Record<Ending["reason"], string>> = {
  failed: " Type /retry to try again.",
  limit: " Type /continue to go on.",
};

/** Takes messages and slash commands until the person leaves or the input ends. */
export async function chatLoop(chat: Chat): Promise<void> {
  const { server, retrier, model, screen, transcript, keyboard } = chat;
  let conversation = new Conversation(server, retrier, model);

  /** False if the chat should end. */
  async function take(start: Turn["start"]): Promise<boolean> {
    const ending = await runTurn(chat, conversation, { start }).catch((error: unknown) => {
      const isSignedOut = error instanceof Refusal && error.status === 401;
      if (!keyboard || !isExpected(error) || isSignedOut) throw error;
      transcript.notice("red", error.message);
    });
    const problem = ending && whyNoAnswer(ending);
    if (!problem) return true;
    const style = ending.reason === "failed" ? "red" : "yellow";
    transcript.notice(style, problem + (OFFERS[ending.reason] ?? ""));
    if (keyboard) return ending.reason !== "left";
    process.exitCode = 1;
    // Whoever stops a piped turn does not want the lines after it sent.
    return ending.reason in OFFERS;
  }

  for await (const text of keyboard ? typed(chat, keyboard) : piped(chat)) {
    // A path such as /var/log starts a message, not a command.
    const command = /^\/[a-z]+$/i.test(text.trim()) ? text.trim().toLowerCase() : undefined;
    switch (command) {
      case undefined:
        if (!(await take((signal) => conversation.send(text, signal)))) return;
        break;
      case "/retry":
      case "/continue":
        if (!(await take(() => conversation.resume()))) return;
        break;
      case "/new":
        conversation = new Conversation(server, retrier, model);
        transcript.notice("dim", "Started a new conversation.");
        break;
      case "/help":
        for (const [keys, meaning] of HELP) screen.line("  ", ["cyan", keys.padEnd(14)], meaning);
        screen.line();
        break;
      case "/exit":
      case "/quit":
        return;
      default:
        transcript.notice("yellow", `There is no ${command} command; /help lists them.`);
    }
  }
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
