import { isAllowedChannel, type Whisper } from "../../../core/slack.ts";
import type { Delivery } from "../../../db/channels/deliveries.ts";
import type { Progress } from "../../../db/channels/news.ts";
import { noteProblem } from "../../../db/channels/slack.ts";
import { asFault, ChannelFault } from "../messenger.ts";
import type { Payload } from "./blocks.ts";
import { type Slack, SlackFault } from "./client.ts";
import { isShared, readMessages } from "./lookups.ts";
import { progressSlot, renderProgress } from "./progress.ts";
import { escapeText } from "./rich-text.ts";

/** Slack reads nothing into the text, and fetches no address that it holds. */
const AS_WRITTEN = { parse: "none", link_names: false } as const;
const NO_UNFURLING = { mrkdwn: false, unfurl_links: false, unfurl_media: false } as const;

const BAD_BLOCKS = /^(invalid_blocks|invalid_blocks_format|msg_blocks_too_long|msg_too_long)$/;

function isFault(error: unknown, code: RegExp): boolean {
  return error instanceof SlackFault && code.test(error.code);
}

/** A channel may have been taken off the list, or shared, since the conversation began there. */
async function requireOpen(slack: Slack, channel: string, isCardUpdate = false): Promise<void> {
  const { settings } = slack;
  const isListed = isAllowedChannel(settings, channel) || channel === settings.approvalsChannel;
  if (!isListed && !isCardUpdate)
    throw new ChannelFault("lasting", "The channel is no longer allowed.");
  if (await isShared(slack, channel))
    throw new ChannelFault("lasting", "The channel is shared with another organisation.");
}

/** When a thread has been deleted, Slack puts a reply to it in the channel itself, and says nothing. */
async function withdrawIfStray(
  { ask }: Slack,
  { channel, thread, ts }: { channel: string; thread: string; ts: string },
): Promise<void> {
  const parent = await ask((web) =>
    web.conversations.replies({ channel, ts: thread, limit: 1 }),
  ).catch(asFault);
  if (!isFault(parent, /^thread_not_found$/)) return;
  await ask((web) => web.chat.delete({ channel, ts })).catch(asFault);
  throw new ChannelFault("lasting", "Its thread was deleted.");
}

export async function send(
  slack: Slack,
  { id, kind, destination: channel, thread, ref: ts, payload }: Delivery,
  signal: AbortSignal,
): Promise<string | null> {
  const { text, blocks, remove } = payload as unknown as Payload;
  if (remove && !ts) return null;
  await requireOpen(slack, channel, kind === "approval" && ts !== null);
  if (remove && ts) {
    const gone = await slack.ask((web) => web.chat.delete({ channel, ts }), signal).catch(asFault);
    if (!(gone instanceof ChannelFault)) return null;
  }

  const put = async (content: Pick<Payload, "text" | "blocks">): Promise<string | null> => {
    const message = { channel, ...content, ...AS_WRITTEN };
    const answer = await slack.ask<{
      ts?: string;
      message?: { text?: string; thread_ts?: string };
    }>(
      (web) =>
        ts
          ? web.chat.update({ ...message, ts })
          : web.chat.postMessage({
              ...{ ...message, ...NO_UNFURLING, thread_ts: thread ?? undefined },
              metadata: { event_type: "rove_delivery", event_payload: { id } },
            }),
      signal,
    );
    if (!ts && thread && answer.ts && answer.message && !answer.message.thread_ts)
      await withdrawIfStray(slack, { channel, thread, ts: answer.ts });
    return answer.ts ?? ts;
  };
  try {
    return await put({ text, blocks });
  } catch (error) {
    // Someone has deleted the message, which leaves nothing to be out of date.
    if (ts && isFault(error, /^message_not_found$/)) return ts;
    if (!isFault(error, BAD_BLOCKS)) throw error;
    await noteProblem(
      slack.db,
      `Slack refused the layout of a post in ${channel}, so it went as plain text, with no buttons.`,
    );
    return put({ text, blocks: [] });
  }
}

/** Allows for Slack's clock and Postgres's being apart. */
const CLOCK_MARGIN_SECONDS = 3600;

export async function find(slack: Slack, delivery: Delivery): Promise<string | undefined> {
  const { id, destination: channel, thread, createdAt } = delivery;
  const since = Math.floor(createdAt.getTime() / 1000) - CLOCK_MARGIN_SECONDS;
  const range = { channel, thread, ...(!thread && { oldest: String(since) }) };
  const { messages, isWhole } = await readMessages(slack, range);
  const found = messages.find(({ metadata }) =>
    Object.values(metadata?.event_payload ?? {}).includes(id),
  );
  if (!found && !isWhole) throw new ChannelFault("lasting", "There are too many messages there.");
  return found?.ts;
}

/** Slack allows a workspace about 50 updates a minute, and cards come first. */
const PROGRESS_GAP_MS = 1900;
let progressDueAt = 0;
let lastShown = "";

export async function showProgress(slack: Slack, { turn, text, slots }: Progress): Promise<void> {
  const { destination: channel, ref: ts } =
    slots.find(({ slot }) => slot === progressSlot(turn.id)) ?? {};
  const { blocks, text: fallback } = renderProgress(turn, text);
  const shown = JSON.stringify([ts, blocks]);
  if (!channel || !ts || shown === lastShown || performance.now() < progressDueAt) return;
  [lastShown, progressDueAt] = [shown, performance.now() + PROGRESS_GAP_MS];
  await requireOpen(slack, channel);
  await slack
    .ask((web) => web.chat.update({ channel, ts, text: fallback, blocks, ...AS_WRITTEN }))
    .catch((fault: SlackFault) => {
      progressDueAt += fault.waitMs(0);
    });
}

export async function whisper(
  slack: Slack,
  { channel, thread, user, text }: Whisper,
): Promise<void> {
  const message = { channel, user, thread_ts: thread, text: escapeText(text), ...AS_WRITTEN };
  await slack.ask((web) => web.chat.postEphemeral(message));
}
