/** Earlier conversations and messages. They come from the server each time, and none is kept on disk. */
import { type Conversation as Listed, titleOf } from "../../core/conversations.ts";
import type { StoredEvent } from "../../core/events.ts";
import { REGISTER_MESSAGE } from "../../core/projects.ts";
import { excerpt, head } from "../../core/text.ts";
import { CommandError } from "../errors.ts";
import { readApprovals } from "../inbox.ts";
import { untilInterrupted } from "../terminal/keys.ts";
import { duration } from "../terminal/time.ts";
import { listWorkspaceConversations } from "../workspace/workspace.ts";
import { showWaitingAside } from "./aside.ts";
import type { Chat } from "./chat.ts";
import { Conversation } from "./conversation.ts";
import { whyNoAnswer } from "./turn.ts";

const SHOWN_TURNS = 5;
const SHOWN_OUTPUT = 1000;
const RECALLED = { conversations: 5, turns: 20, length: 10_000 };

async function listEarlier({ server, workspace }: Chat): Promise<Listed[]> {
  if (workspace) return listWorkspaceConversations(server, workspace);
  const { items } = await server.call("listConversations", { query: { limit: 200 } });
  return items.filter(({ lastSeq }) => lastSeq > 0);
}

/** The person's latest messages in this workspace, newest first. */
export async function recallMessages(chat: Chat, signal: AbortSignal): Promise<string[]> {
  if (!chat.workspace) return [];
  const texts: string[] = [];
  for (const { id } of (await listEarlier(chat)).slice(0, RECALLED.conversations)) {
    const input = { params: { id }, query: { limit: RECALLED.turns }, signal };
    for (const event of (await chat.server.call("listTurns", input)).items.toReversed()) {
      if (event.type === "message.added" && event.message.role === "user")
        texts.push(event.message.text === REGISTER_MESSAGE ? "/register" : event.message.text);
    }
  }
  return texts.filter((text) => text.trim() && text.length <= RECALLED.length);
}

/** Has the person pick a conversation. Undefined if they pick none. */
export async function pickEarlier(
  chat: Chat,
  currentId: string | undefined,
): Promise<Listed | undefined> {
  const { keyboard, transcript, workspace } = chat;
  if (!keyboard) throw new CommandError("/resume needs a terminal to pick at.");
  const choices = (await listEarlier(chat)).map((listed) => {
    const age = duration((Date.now() - Date.parse(listed.updatedAt)) / 1000);
    const detail = listed.id === currentId ? "this one" : `${age} ago`;
    return { listed, label: excerpt(titleOf(listed), 200), detail };
  });
  if (choices.length === 0) {
    transcript.notice(
      "dim",
      `There is no earlier conversation${workspace ? " in this folder" : ""}.`,
    );
    return undefined;
  }
  using leave = untilInterrupted();
  return (await keyboard.pick("Resume", choices, leave.signal))?.listed;
}

/** Takes a conversation up again, and shows how it ended. */
export async function reopen(chat: Chat, listed: Listed): Promise<Conversation> {
  const { transcript, server } = chat;
  const conversation = new Conversation(chat, listed.model ?? chat.model);
  const { items, nextCursor } = await conversation.reopen(listed, SHOWN_TURNS);
  transcript.forget();
  transcript.notice("dim", `Resumed “${excerpt(titleOf(listed), 60)}”.`);
  if (listed.erasedAt) transcript.notice("dim", "Its earlier messages have expired.");
  else if (nextCursor)
    transcript.notice("dim", `Earlier messages are at ${server.origin}/c/${listed.id}`);
  const { progress } = conversation;
  for (const event of items) {
    transcript.show(shortened(event));
    if (event.type !== "turn.finished" || progress.isErrand(event.turnId)) continue;
    const problem = whyNoAnswer({ ...event, sources: [] });
    if (problem) transcript.notice("yellow", problem);
  }
  // An errand may have been waiting since before the turns that were shown.
  for (const approval of (await readApprovals(server, "pending")).toReversed()) {
    if (approval.conversationId !== listed.id || !progress.isOfErrand(approval)) continue;
    progress.note(approval);
    showWaitingAside(chat, approval);
  }
  return conversation;
}

function shortened(event: StoredEvent): StoredEvent {
  if (event.type !== "tool.finished" || event.output.length <= SHOWN_OUTPUT) return event;
  return {
    ...event,
    output: `${head(event.output, SHOWN_OUTPUT)}\n[… the rest is in the web app …]`,
  };
}
