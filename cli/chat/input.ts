/** Where a chat's messages come from: a person's keyboard, or piped lines. */
import { createInterface } from "node:readline";
import type { Keyboard } from "../terminal/keyboard.ts";
import { watch } from "./aside.ts";
import type { Chat } from "./chat.ts";
import type { Conversation } from "./conversation.ts";

export async function* typed(
  chat: Chat,
  keyboard: Keyboard,
  current: () => Conversation,
): AsyncGenerator<string> {
  const { screen, transcript } = chat;
  const { composer } = keyboard;
  for (;;) {
    const done = new AbortController();
    const interrupt = (): void => (composer.editor.text ? composer.clear() : done.abort());
    process.on("SIGINT", interrupt);
    const watching = watch(chat, current(), done.signal);
    const text = await keyboard.read(done.signal);
    done.abort();
    await watching;
    process.off("SIGINT", interrupt);
    if (text === undefined) return;
    if (!text.trim()) continue;
    if (screen.isLive) transcript.showMessage(text.trim());
    else screen.line();
    yield composer.editor.expand(text);
  }
}

export async function* piped({ transcript }: Chat): AsyncGenerator<string> {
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
