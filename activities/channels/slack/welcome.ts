import { isAllowedChannel } from "../../../core/slack.ts";
import { markUntrusted } from "../../../core/text.ts";
import type { Arrival, Message } from "../../../db/channels/arrivals.ts";
import { findActingPerson, listGuests } from "../../../db/channels/guests.ts";
import { noteProblem, rosterOf } from "../../../db/channels/slack.ts";
import { asFault, ChannelFault } from "../messenger.ts";
import type { Slack } from "./client.ts";
import { isShared, learnProfile, type Posted, readMessages } from "./lookups.ts";
import { messageText, plainText } from "./message-text.ts";

/** After so many faults, an answer without the thread is better than none. */
const THREAD_TRIES = 4;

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
  const context = await readThread(slack, arrival, names);
  return context ? { text, context: { name: "Slack thread", text: context } } : { text };
}

/** What the thread holds before this message, and the conversation has not been told. */
async function readThread(slack: Slack, arrival: Arrival, names: Names): Promise<string> {
  const { destination: channel, thread, ref, readUpTo, tries, direct } = arrival;
  if (thread === ref || (direct && readUpTo)) return "";
  const range = { channel, thread, oldest: readUpTo ?? undefined, latest: ref };
  const read = await readMessages(slack, range).catch(asFault);
  if (read instanceof ChannelFault) {
    if (read.kind !== "lasting" && tries < THREAD_TRIES) throw read;
    return `[The thread's other messages could not be read. ${read.message}]`;
  }
  const isNew = ({ ts = "", user }: Posted): boolean =>
    ts < ref && (!readUpTo || (ts > readUpTo && user !== slack.workspace.botUserId));
  const lines = read.messages.filter(isNew).map((message) => {
    const { user = "", username, bot_profile: bot, ts } = message;
    const at = new Date(Number(ts) * 1000).toJSON()?.slice(0, 16);
    return `[${at}Z] ${bot?.name ?? username ?? names[user] ?? user}: ${messageText(message, names)}`;
  });
  if (lines.length === 0) return "";
  const rest = read.isWhole
    ? ""
    : "\n[The thread is too long, and its later messages are left out.]";
  return markUntrusted(lines.join("\n\n")) + rest;
}
