import { Attachments } from "../chat/attachments.ts";
import type { Chat } from "../chat/chat.ts";
import { chatLoop } from "../chat/loop.ts";
import { chatOnce } from "../chat/once.ts";
import { Transcript } from "../chat/transcript.ts";
import { connect } from "../connect.ts";
import { CommandError } from "../errors.ts";
import { defaultProfile, describeProfile, findProfile, whyNoDefault } from "../profiles.ts";
import { Retrier } from "../retry.ts";
import { Keyboard } from "../terminal/keyboard.ts";
import { stderr, stdout } from "../terminal/screen.ts";

/** How long a script waits for Rove to come back. A person at the terminal decides for themselves. */
const UNATTENDED_PATIENCE_MS = 5 * 60_000;

export type ChatOptions = { print?: string; model?: string; file?: string[] };

export async function chat({ print, model: given, file = [] }: ChatOptions): Promise<void> {
  // A bad file or a misspelt profile is refused before anyone writes a message.
  const attachments = new Attachments();
  for (const path of file) await attachments.add(path);
  const server = await connect();
  const [person, profiles] = await Promise.all([server.call("getMe"), server.call("listModels")]);
  const profile = given === undefined ? defaultProfile(profiles) : findProfile(profiles, given);
  // The profile that is named here answers, even if a default changes before the first message.
  const model = profile?.name;
  const label = profile ? describeProfile(profile) : "no model";
  const screen = print === undefined ? stdout : stderr;
  const transcript = new Transcript(screen);
  using keyboard = process.stdin.isTTY && screen.stream.isTTY ? new Keyboard(screen) : undefined;
  const retrier = new Retrier(
    (sentence) => transcript.notice("dim", sentence),
    keyboard ? undefined : UNATTENDED_PATIENCE_MS,
  );
  const parts: Chat = { server, retrier, person, model, attachments, screen, transcript, keyboard };
  if (print !== undefined) {
    if (!profile) throw new CommandError(whyNoDefault(profiles, "--model NAME"));
    if (screen.stream.isTTY) transcript.notice("dim", `Model: ${label}`);
    return await chatOnce(parts, print);
  }

  if (keyboard) {
    const facts = [server.origin, person.name, label].join(" · ");
    screen.line([["bold", "cyan"], "rove"], ["dim", `  ${facts}`]);
    screen.line(["dim", "Ask for something. /help lists the commands, and Ctrl+D leaves."]);
    screen.line();
  } else if (profile) transcript.notice("dim", `Model: ${label}`);
  if (!profile) transcript.notice("yellow", whyNoDefault(profiles, "/model NAME"));
  await chatLoop(parts);
}
