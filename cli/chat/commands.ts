import { homedir } from "node:os";
import {
  defaultMarks,
  defaultProfile,
  describeProfile,
  findProfile,
  whyNoDefault,
} from "../profiles.ts";
import { type Row, table } from "../terminal/table.ts";
import type { Chat } from "./chat.ts";
import type { Conversation } from "./conversation.ts";

const HELP: [keys: string, meaning: string][] = [
  ["/new", "Start a new conversation"],
  ["/model [NAME]", "List the models, or switch to one"],
  ["/file PATH", "Attach a text file or image to the next message"],
  ["/detach", "Take the attached files off again"],
  ["/reasoning", "Show the model's latest reasoning"],
  ["/retry", "Try a failed turn again; no command is repeated"],
  ["/continue", "Go on after the step budget"],
  ["/expiry", "Say when this conversation's content will be erased"],
  ["/delete", "Delete this conversation for good"],
  ["/exit, /quit", "Leave, as Ctrl+D does"],
  ["Ctrl+C", "Stop the turn; at the prompt, leave"],
];

/** Undefined for a message, which may well start with a path: `/tmp is full`. */
export function parseCommand(text: string): { command?: string; argument?: string } {
  const [, name, argument] = /^(\/[a-z]+)(?:\s+(.+))?$/is.exec(text.trim()) ?? [];
  const command = name?.toLowerCase();
  return !argument || command === "/model" || command === "/file" ? { command, argument } : {};
}

/** A path as people type it, or as a terminal writes it when a file is dropped on it. */
export function typedPath(text: string): string {
  const path = /^(["'])(.*)\1$/s.exec(text)?.[2] ?? text.replace(/\\([^\w.])/g, "$1");
  return path.replace(/^~(?=\/|$)/, () => homedir());
}

export function showHelp({ screen }: Chat): void {
  for (const [keys, meaning] of HELP) screen.line("  ", ["cyan", keys.padEnd(15)], meaning);
  screen.line();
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
