import { homedir } from "node:os";
import { sep } from "node:path";
import { REGISTER_MESSAGE } from "../../core/projects.ts";
import { CommandError } from "../errors.ts";
import {
  defaultMarks,
  defaultProfile,
  describeProfile,
  findProfile,
  type Profiles,
  whyNoDefault,
} from "../profiles.ts";
import type { Completion } from "../terminal/composer.ts";
import { folded } from "../terminal/lines.ts";
import { type Row, table } from "../terminal/table.ts";
import type { Chat } from "./chat.ts";
import type { Conversation } from "./conversation.ts";

type Command = { name: string; about: string; argument?: string; needsFolder?: boolean };

/** An argument in brackets may be left out. */
const COMMANDS: Command[] = [
  { name: "/help", about: "List the commands and keys" },
  { name: "/new", about: "Start a new conversation" },
  { name: "/resume", about: "Go on with an earlier conversation" },
  { name: "/model", argument: "[NAME]", about: "List the models, or switch to one" },
  { name: "/file", argument: "PATH", about: "Attach a text file or image" },
  { name: "/detach", about: "Take the attached files off again" },
  { name: "/reasoning", about: "Show the model's latest reasoning" },
  { name: "/retry", about: "Try a failed turn again; no command is repeated" },
  { name: "/continue", about: "Go on after the step budget" },
  { name: "/approve", about: "Read and answer a request that waits" },
  { name: "/register", about: "Have Rove study and remember this project", needsFolder: true },
  {
    name: "/generate-resume",
    argument: "JOB",
    about: "Write a résumé section for a job description",
  },
  { name: "/exit", about: "Leave; so does /quit" },
  { name: "/expiry", about: "Say when this conversation will be erased" },
  { name: "/delete", about: "Delete this conversation for good" },
];

const KEYS: [keys: string, about: string][] = [
  ["Ctrl+J, Alt+Enter", "Start a new line; so does \\ before Enter"],
  ["Up, Down", "Recall earlier messages"],
  ["Esc", "Stop the reply, and keep what arrived"],
  ["Ctrl+C", "Stop the reply, clear the text, or leave"],
  ["Ctrl+D", "Leave"],
];

const usageOf = ({ name, argument }: Command): string => (argument ? `${name} ${argument}` : name);

function commandsOf({ workspace }: Chat): Command[] {
  return COMMANDS.filter(({ needsFolder }) => workspace || !needsFolder);
}

/** Undefined for a message, which may well start with a path: `/tmp is full`. */
export function parseCommand(text: string): { command?: string; argument?: string } {
  const [, name, argument] = /^(\/[a-z-]+)(?:\s+(.+))?$/is.exec(text.trim()) ?? [];
  const command = name?.toLowerCase();
  const takesOne = COMMANDS.some((each) => each.name === command && each.argument);
  return !argument || takesOne ? { command, argument } : {};
}

/** What `/register` sends. */
export function registerMessage({ workspace }: Chat): string {
  if (workspace) return REGISTER_MESSAGE;
  throw new CommandError("/register needs a folder: run `rove` in the project, and trust it.");
}

/** The commands that start with `text`, or after `/model`, the profiles. */
export function complete(chat: Chat, { items }: Profiles, text: string): Completion[] {
  const all = text.startsWith("/model ")
    ? items.map(({ name, model }) => ({ text: `/model ${name}`, label: name, detail: model }))
    : commandsOf(chat).map((each) => ({
        text: /^\w/.test(each.argument ?? "") ? `${each.name} ` : each.name,
        label: usageOf(each),
        detail: each.about,
      }));
  const matches = all.filter((each) => text !== "" && each.text.startsWith(text));
  // Enter takes the marked one, which must never be another than the one that was typed in full.
  return matches.some((each) => each.text === text) ? [] : matches;
}

/** A path as people type it, or as a terminal writes it when a file is dropped on it. */
export function typedPath(text: string): string {
  // On Windows, a backslash parts a path instead of protecting the next character.
  const unescaped = sep === "/" ? text.replace(/\\([^\w.])/g, "$1") : text;
  const path = /^(["'])(.*)\1$/s.exec(text)?.[2] ?? unescaped;
  return path.replace(/^~(?=[/\\]|$)/, () => homedir());
}

export function showHelp(chat: Chat): void {
  const { screen } = chat;
  const commands = commandsOf(chat).map((each) => [usageOf(each), each.about]);
  for (const rows of [commands, KEYS]) {
    for (const [keys = "", about = ""] of rows) {
      if (screen.columns >= 72) screen.line("  ", ["cyan", keys.padEnd(22)], about);
      else {
        screen.line(["cyan", keys]);
        for (const row of folded([about], screen.columns - 2)) screen.line("  ", ...row);
      }
    }
    screen.line();
  }
}

export async function listModels(chat: Chat, conversation: Conversation): Promise<void> {
  const { server, screen, transcript } = chat;
  const profiles = await server.call("listModels");
  if (profiles.items.length === 0) return transcript.notice("yellow", whyNoDefault(profiles, ""));
  const current = (await conversation.currentModel()) ?? defaultProfile(profiles)?.name;
  const rows = profiles.items.map((each): Row => {
    const cells = [each.name, each.model, defaultMarks(each, profiles).join(", ")];
    return each.name === current ? ["bold", ["*", ...cells]] : [[], [" ", ...cells]];
  });
  table(screen, rows);
  transcript.notice("dim", "/model NAME switches this conversation.");
}

/** Gives the sentence that confirms it. */
export async function switchModel(
  { server }: Chat,
  conversation: Conversation,
  name: string,
): Promise<string> {
  const profile = findProfile(await server.call("listModels"), name);
  await conversation.switchModel(profile.name);
  return `Switched to ${describeProfile(profile)}.`;
}
