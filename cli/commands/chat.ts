import type { Chat } from "../chat/chat.ts";
import { chatLoop } from "../chat/loop.ts";
import { chatOnce } from "../chat/once.ts";
import { Transcript } from "../chat/transcript.ts";
import { connect, type Server } from "../connect.ts";
import { CommandError } from "../errors.ts";
import { Retrier } from "../retry.ts";
import { Keyboard } from "../terminal/keyboard.ts";
import { stderr, stdout } from "../terminal/screen.ts";

/** How long a script waits for Rove to come back. A person at the terminal decides for themselves. */
const UNATTENDED_PATIENCE_MS = 5 * 60_000;

export type ChatOptions = { print?: string; model?: string };

export async function chat({ print, model }: ChatOptions): Promise<void> {
  const server = await connect();
  const [person, profile] = await Promise.all([server.call("getMe"), findProfile(server, model)]);
  const screen = print === undefined ? stdout : stderr;
  const transcript = new Transcript(screen);
  using keyboard = process.stdin.isTTY && screen.stream.isTTY ? new Keyboard(screen) : undefined;
  const retrier = new Retrier(
    (sentence) => transcript.notice("dim", sentence),
    keyboard ? undefined : UNATTENDED_PATIENCE_MS,
  );
  const parts: Chat = { server, retrier, person, model, screen, transcript, keyboard };
  if (print !== undefined) return await chatOnce(parts, print);

  if (keyboard) {
    const facts = [server.origin, person.name, profile ?? "no model connected"].join(" · ");
    screen.line([["bold", "cyan"], "rove"], ["dim", `  ${facts}`]);
    screen.line(["dim", "Ask for something. /help lists the commands, and Ctrl+D leaves."]);
    screen.line();
  }
  await chatLoop(parts);
}

/** The model that will answer. A misspelt profile is refused before anyone writes a message. */
async function findProfile(server: Server, name?: string): Promise<string | undefined> {
  const { items } = await server.call("listModels");
  const profile = items.find((each) => (name === undefined ? each.isDefault : each.name === name));
  if (profile || name === undefined) return profile?.model;
  const names = items.map((each) => each.name).join(", ") || "none";
  throw new CommandError(`There is no model profile named ${name}; Rove has ${names}.`);
}
