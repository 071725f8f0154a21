/** What Rove asks Slack about channels, people and threads. */
import type { Place } from "../../../core/channels.ts";
import { isDirect, SLACK } from "../../../core/slack.ts";
import { oneLine } from "../../../core/text.ts";
import {
  type Destination,
  findDestination,
  noteUnanswered,
  saveDestination,
} from "../../../db/channels/destinations.ts";
import { describeGuest, findUndescribed } from "../../../db/channels/guests.ts";
import { asFault, ChannelFault } from "../messenger.ts";
import type { Slack } from "./client.ts";

export async function refreshChannel(
  { db, ask }: Slack,
  place: Place,
  signal?: AbortSignal,
): Promise<Destination> {
  const { channel = {} } = await ask(
    (web) => web.conversations.info({ channel: place.destination }),
    signal,
  );
  const isShared = Boolean(channel.is_ext_shared || channel.is_pending_ext_shared);
  const facts = {
    name: channel.name ? oneLine(channel.name) : null,
    // Every one of these fields is optional, and a channel is public only if Slack says so.
    isPublic: channel.is_private === false && !channel.is_im && !channel.is_mpim && !isShared,
    isShared,
  };
  await saveDestination(db, place, facts);
  return facts;
}

/** It leaves most of a send's time for the post. */
const LOOKUP_MS = 3000;

/** While Slack cannot say, its last word stands. With none, this throws. */
export async function isShared(slack: Slack, destination: string): Promise<boolean> {
  if (isDirect(destination)) return false;
  const place = { connection: SLACK, tenant: slack.workspace.teamId, destination };
  const known = await findDestination(slack.db, place);
  if (known?.isFresh) return known.isShared;
  const answer = await refreshChannel(slack, place, AbortSignal.timeout(LOOKUP_MS)).catch(asFault);
  if (!(answer instanceof ChannelFault)) return answer.isShared;
  await noteUnanswered(slack.db, place);
  if (known) return known.isShared;
  // The question has no effect, so nothing is in doubt.
  throw answer.kind === "doubtful" ? new ChannelFault("passing", answer.message) : answer;
}

/** A guest whose profile cannot be read goes by their id, and is asked about again next time. */
export async function learnProfile({ db, ask }: Slack, guestId: string): Promise<void> {
  const userId = await findUndescribed(db, guestId);
  if (!userId) return;
  const answer = await ask((web) => web.users.info({ user: userId })).catch(asFault);
  if (answer instanceof ChannelFault) return;
  const { real_name: realName, name, profile } = answer.user ?? {};
  const shown = realName || profile?.real_name || name || userId;
  // People choose their own Slack names, so a guest must never pass for the account of that name.
  await describeGuest(db, guestId, { name: `${oneLine(shown)} (Slack)`, email: profile?.email });
}

export type Posted = {
  ts?: string;
  user?: string;
  username?: string;
  bot_profile?: { name?: string };
  metadata?: { event_payload?: object };
};

const MAX_PAGES = 10;

/** A thread's messages, or with no thread a channel's, from `oldest` on. */
export async function readMessages(
  { ask }: Slack,
  range: { channel: string; thread: string | null; oldest?: string; latest?: string },
): Promise<{ messages: Posted[]; isWhole: boolean }> {
  const { thread, ...rest } = range;
  const messages: Posted[] = [];
  let cursor: string | undefined;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const query = { ...rest, cursor, limit: 200, include_all_metadata: true };
    const page = await ask<{ messages?: Posted[]; response_metadata?: { next_cursor?: string } }>(
      (web) =>
        thread
          ? web.conversations.replies({ ...query, ts: thread })
          : web.conversations.history(query),
    );
    messages.push(...(page.messages ?? []));
    cursor = page.response_metadata?.next_cursor;
    if (!cursor) break;
  }
  // Every page of a thread begins with its parent.
  return {
    messages: [...new Map(messages.map((each) => [each.ts, each])).values()],
    isWhole: !cursor,
  };
}
