import { Attachments } from "../chat/attachments.ts";
import type { Chat } from "../chat/chat.ts";
import { chatLoop } from "../chat/loop.ts";
import { chatOnce } from "../chat/once.ts";
import { Transcript } from "../chat/transcript.ts";
import { type Connection, chooseLaptop, connect, isConfigured } from "../connect.ts";
import { CommandError } from "../errors.ts";
import { defaultProfile, describeProfile, findProfile, whyNoDefault } from "../profiles.ts";
import { Retrier } from "../retry.ts";
import { Form } from "../terminal/form.ts";
import { Keyboard } from "../terminal/keyboard.ts";
import { stderr, stdout } from "../terminal/screen.ts";
import { paragraph } from "../terminal/wrap.ts";
import { askForTrust } from "../trust.ts";
import { openWorkspace, type Workspace } from "../workspace/workspace.ts";

/** How long a script waits for Rove to come back. A person at the terminal decides for themselves. */
const UNATTENDED_PATIENCE_MS = 5 * 60_000;

export type ChatOptions = { print?: string; model?: string; file?: string[]; trust?: boolean };

/** Bare `rove`. */
export async function chatInFolder(options: ChatOptions): Promise<void> {
  const folder = await askForTrust(options.trust ?? false);
  await chat(options, folder === undefined ? undefined : await openWorkspace(folder));
}

export async function chat(options: ChatOptions, workspace?: Workspace): Promise<void> {
  // A bad file is refused before anyone writes a message.
  const attachments = new Attachments();
  for (const path of options.file ?? []) await attachments.add(path);
  const server = await reachServer();
  try {
    await converse(options, { server, workspace, attachments });
  } finally {
    if (stderr.stream.isTTY) await server.laptop?.leave(stderr);
  }
}

/** A person at a terminal is walked through whatever is still missing. */
async function reachServer(): Promise<Connection> {
  const isElsewhere = (await isConfigured()) && (await chooseLaptop()) === undefined;
  using form = isElsewhere ? undefined : Form.open("Left unfinished; `rove` carries on from here.");
  return await (form ? (await import("../laptop/welcome.ts")).welcome(form) : connect());
}

async function converse(
  { print, model: given }: ChatOptions,
  basics: Pick<Chat, "server" | "workspace" | "attachments">,
): Promise<void> {
  const { server, workspace } = basics;
  const [person, profiles] = await Promise.all([server.call("getMe"), server.call("listModels")]);
  const profile = given === undefined ? defaultProfile(profiles) : findProfile(profiles, given);
  // The profile that is named here answers, even if a default changes before the first message.
  const model = profile?.name;
  const label = profile ? describeProfile(profile) : "no model";
  const screen = print === undefined ? stdout : stderr;
  const transcript = new Transcript(screen, server.origin);
  using keyboard = process.stdin.isTTY && screen.stream.isTTY ? new Keyboard(screen) : undefined;
  const retrier = new Retrier(
    (sentence) => {
      transcript.notice("dim", sentence);
      if (retrier.isDown) void reviveLaptop(parts);
    },
    keyboard ? undefined : UNATTENDED_PATIENCE_MS,
  );
  const parts: Chat = { ...basics, retrier, person, model, screen, transcript, keyboard };

  if (print !== undefined) {
    if (!profile) throw new CommandError(whyNoDefault(profiles, "--model NAME"));
    if (screen.stream.isTTY) transcript.notice("dim", `Model: ${label}`);
  } else if (keyboard) greet(parts, label);
  else if (profile) transcript.notice("dim", `Model: ${label}`);
  for (const sentence of workspace?.notices ?? []) transcript.notice("yellow", sentence);
  if (!profile) transcript.notice("yellow", whyNoDefault(profiles, "/model NAME"));
  await (print === undefined ? chatLoop(parts, profiles) : chatOnce(parts, print));
}

function greet({ screen, server, person, workspace }: Chat, model: string): void {
  const facts = [server.origin, person.name, model].join(" · ");
  screen.line([["bold", "cyan"], "rove"], ["dim", `  ${facts}`]);
  const sentences = [
    server.laptop && "The server runs on this machine for as long as a terminal uses it.",
    workspace?.instructions && `Following ${workspace.instructions.file}.`,
    "Ask for something. /help lists the commands, and Ctrl+D leaves.",
  ];
  for (const sentence of sentences) if (sentence) paragraph(screen, "dim", sentence);
  screen.line();
}

async function reviveLaptop({ server, transcript }: Chat): Promise<void> {
  try {
    if (await server.laptop?.revive())
      transcript.notice("dim", "Rove had stopped, and was started again.");
  } catch (error) {
    transcript.notice("red", (error as Error).message);
  }
}
