import { isAllowedChannel, receiptKey, SLACK } from "../../../core/slack.ts";
import { joinLines, markUntrusted } from "../../../core/text.ts";
import type { Arrival, Message } from "../../../db/channels/arrivals.ts";
import { findActingPerson, listGuests } from "../../../db/channels/guests.ts";
import { noteProblem, rosterOf } from "../../../db/channels/slack.ts";
import { listReceipts } from "../../../db/channels/threads.ts";
import { asFault, ChannelFault } from "../messenger.ts";
import type { Slack } from "./client.ts";
import { isShared, learnProfile, type Posted, readMessages } from "./lookups.ts";
import { messageText, plainText } from "./message-text.ts";

/** After so many faults, an answer without the thread is better than none. */
const THREAD_TRIES = 4;
const LATE_MS = 3000;

type Names = Record<string, string>;

export async function welcome(slack: Slack, arrival: Arrival): Promise<Message | undefined> {
  const { db, settings, workspace } = slack;
  const { tenant, destination, guestId, direct } = arrival;
  if (tenant !== workspace.teamId || !isAllowedChannel(settings, destination)) return undefined;
  const shared = await isShared(slack, destination).catch(asFault);
  if (shared) {
    const cause = shared === true ? "It is shared with another organisation." : shared.message;
    await noteProblem(db, `A message in ${destination} was not answered. ${cause}`);
    if (shared === true || shared.kind === "lasting") return undefined;
    throw shared;
  }

  await learnProfile(slack, guestId);
  const guests = await listGuests(db, rosterOf(slack));
  const names: Names = Object.fromEntries([
    ...guests.map(({ userId, name, account }) => [userId, account?.name ?? name]),
    [workspace.botUserId, "Rove"],
  ]);
  const said = plainText(arrival.text, names).trim() || "(They only mentioned you.)";
  // Several people share a thread, so the model is told who speaks.
  const text = direct ? said : `${(await findActingPerson(db, guestId))?.name}: ${said}`;
  const attached = arrival.attached && messageText({ attachments: arrival.attached }, names);
  const context = joinLines(
    await readThread(slack, arrival, names),
    attached ? markUntrusted(`[Shared with this message] ${attached}`) : "",
  );
  return context ? { text, context: { name: "Slack thread", text: context } } : { text };
}

/** What else the thread holds, and the conversation has not been told. */
async function readThread(slack: Slack, arrival: Arrival, names: Names): Promise<string> {
  const { destination: channel, thread, ref, readUpTo, tries, direct } = arrival;
  // What was written after a first message that came late was ignored, as the thread was not yet Rove's.
  const isLate = !readUpTo && arrival.createdAt.getTime() - Number(ref) * 1000 > LATE_MS;
  if ((thread === ref && !isLate) || (direct && readUpTo)) return "";
  const range = {
    channel,
    thread,
    oldest: readUpTo ?? undefined,
    latest: isLate ? undefined : ref,
  };
  const read = await readMessages(slack, range).catch(asFault);
  if (read instanceof ChannelFault) {
    if (thread === ref) return "";
    if (read.kind !== "lasting" && tries < THREAD_TRIES) throw read;
    return `[The thread's other messages could not be read. ${read.message}]`;
  }
  const keys = read.messages.map(({ ts = "" }) => receiptKey(arrival, ts));
  const turns = new Set(await listReceipts(slack.db, SLACK, keys));
  const isNew = ({ ts = "", user }: Posted): boolean =>
    ts > (readUpTo ?? "") &&
    user !== slack.workspace.botUserId &&
    !turns.has(receiptKey(arrival, ts));
  const lines = read.messages.filter(isNew).map((message) => {
    const { user = "", username, bot_profile: bot, ts = "" } = message;
    const at = `${new Date(Number(ts) * 1000).toJSON()?.slice(0, 16)}Z${ts > ref ? ", after the message below" : ""}`;
    return `[${at}] ${bot?.name ?? username ?? names[user] ?? user}: ${messageText(message, names)}`;
  });
  if (lines.length === 0) return "";
  const rest = read.isWhole
    ? ""
    : "\n[The thread is too long, and its later messages are left out.]";
  return markUntrusted(lines.join("\n\n")) + rest;
}
