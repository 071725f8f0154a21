import { setTimeout as sleep } from "node:timers/promises";
import type { StoredEvent } from "../../core/events.ts";
import type { Next } from "../../core/jobs.ts";
import { mapStrings } from "../../core/json.ts";
import { maskWith } from "../../core/masking.ts";
import { SLACK } from "../../core/slack.ts";
import {
  addPosts,
  claimDelivery,
  type Delivery,
  finishDelivery,
  listNextDeliveries,
  type Post,
  postpone,
} from "../../db/channels/deliveries.ts";
import { findThinkingTurn, hasNews, readProgress, takeNews } from "../../db/channels/news.ts";
import { findThread, type StoredThread } from "../../db/channels/threads.ts";
import { underLock } from "../../db/conversations.ts";
import type { Db } from "../../db/database.ts";
import { readSecrets } from "../../db/secrets.ts";
import type { Basics } from "../services.ts";
import {
  asFault,
  ChannelFault,
  GIVE_UP_MS,
  type Messenger,
  type OpenMessenger,
} from "./messenger.ts";

const SEND_MS = 10_000;
/** Longer than a send, so that nobody looks for a post that is still on its way. */
const CLAIM_SECONDS = 15;
/** How long a channel is given to show a post before it is looked for. */
const SETTLE_MS = 3000;
const MAX_CHECKS = 4;

/** Channels take about a post a second, after a short burst. */
const BURST = 4;
const PROGRESS_MS = 2000;
const POLL_MS = 250;
/** One activity does many posts, so that a long reply does not make a long history. */
const SHIFT_MS = 30_000;

/** Posts all that is due, in order, and shows a reply's progress until there is nothing left to show. */
export async function deliver(
  basics: Basics,
  open: OpenMessenger,
  conversationId: string,
): Promise<Next> {
  const { db, draining } = basics;
  const thread = await findThread(db, { conversationId });
  const started = performance.now();
  let [shownAt, burst] = [started, 0];

  while (!draining.aborted && performance.now() - started < SHIFT_MS) {
    if (await hasNews(db, conversationId)) await plan(basics, open, conversationId, thread);
    const next = await listNextDeliveries(db, conversationId);
    const due = next.find(({ dueInMs }) => dueInMs <= 0);
    if (due) {
      if (!due.ref && ++burst > BURST) await sleep(1000);
      await advance(db, await open(basics, due.connection), due);
      continue;
    }
    if (next.length > 0)
      return { waitMs: Math.min(...next.map(({ dueInMs }) => dueInMs)), unlessWoken: true };

    const turnId = thread && (await findThinkingTurn(db, conversationId));
    if (!thread || !turnId) return "idle";
    if (performance.now() - shownAt > PROGRESS_MS) {
      const messenger = await open(basics, thread.connection);
      if (!messenger?.showProgress) return "idle";
      await messenger.showProgress(await readProgress(db, turnId)).catch(asFault);
      [shownAt, burst] = [performance.now(), 0];
    }
    await sleep(POLL_MS);
  }
  return "more";
}

/** Slack hears of every conversation that is followed, for the sake of its approvals channel. */
async function plan(
  basics: Basics,
  open: OpenMessenger,
  conversationId: string,
  thread: StoredThread | undefined,
): Promise<void> {
  const { db, keys } = basics;
  const connections = [...new Set([thread?.connection ?? SLACK, SLACK])];
  const messengers = await Promise.all(connections.map((each) => open(basics, each)));
  // A secret may have been saved since the text that holds it.
  const mask = maskWith(await readSecrets(db, keys));
  await underLock(db, conversationId, async (tx) => {
    const news = await takeNews(tx, conversationId);
    const events = mapStrings(news.events, mask);
    const turns = mapStrings(news.turns, mask);
    for (const [index, connection] of connections.entries()) {
      const slots = news.slots.filter((slot) => slot.connection === connection);
      const own = thread?.connection === connection ? thread : undefined;
      const posts =
        messengers[index]?.plan({ ...news, events, turns, slots }, own) ?? unsendable(events, own);
      await addPosts(tx, conversationId, connection, posts);
    }
  });
}

/** With its channel gone, a reply is still recorded, so that admins see it fail. */
function unsendable(events: StoredEvent[], to: StoredThread | undefined): Post[] {
  const hasReply = events.some(
    (event) => event.type === "message.added" && event.message.role === "assistant",
  );
  return to && hasReply
    ? [{ kind: "reply", destination: to.destination, thread: to.thread, payload: {} }]
    : [];
}

async function advance(
  db: Db,
  messenger: Messenger | undefined,
  delivery: Delivery,
): Promise<void> {
  // A rewrite does no harm if it is sent twice.
  if (delivery.status !== "waiting" && !delivery.ref) return settleDoubt(db, messenger, delivery);
  if (!messenger)
    return finishDelivery(db, delivery, {
      status: "failed",
      problem: "The channel is no longer connected.",
    });

  // Made before the claim, so that a process that stalls past its claim sends nothing.
  const signal = AbortSignal.timeout(SEND_MS);
  const claimed = await claimDelivery(db, delivery, CLAIM_SECONDS);
  if (!claimed) return;
  const sent = await messenger.send(claimed, signal).catch(asFault);
  if (!(sent instanceof ChannelFault))
    return finishDelivery(db, claimed, { status: "delivered", ref: sent });

  const { kind, message: problem } = sent;
  const waitMs = sent.waitMs(delivery.tries);
  if (kind === "lasting" || claimed.ageMs > GIVE_UP_MS) {
    const status = kind === "doubtful" ? "unknown" : "failed";
    return finishDelivery(db, claimed, { status, problem });
  }
  if (kind === "passing") return postpone(db, claimed, { status: "waiting", waitMs, problem });
  if (!messenger.find) return finishDelivery(db, claimed, { status: "unknown", problem });
  return postpone(db, claimed, {
    status: "doubtful",
    waitMs: Math.max(waitMs, SETTLE_MS),
    problem,
    // Once the channel has answered or hung up, it is no longer at work on the post.
    ...(!signal.aborted && { mayArriveUntil: null }),
  });
}

/** A post that may have arrived is sent again only if the channel shows that it did not. */
async function settleDoubt(
  db: Db,
  messenger: Messenger | undefined,
  delivery: Delivery,
): Promise<void> {
  const found = messenger?.find
    ? await messenger.find(delivery).catch(asFault)
    : new ChannelFault("lasting", "Rove was interrupted while sending it.");
  if (found === undefined && delivery.mayStillArrive)
    return postpone(db, delivery, { status: "doubtful", waitMs: 2 * SETTLE_MS });
  if (found === undefined)
    return postpone(db, delivery, { status: "waiting", waitMs: 0, checks: 0 });
  if (typeof found === "string")
    return finishDelivery(db, delivery, { status: "delivered", ref: found });
  const problem = `It may have arrived, and could not be looked for. ${found.message}`;
  if (found.kind === "lasting" || delivery.checks >= MAX_CHECKS)
    return finishDelivery(db, delivery, { status: "unknown", problem });
  const waitMs = found.waitMs(delivery.checks);
  return postpone(db, delivery, {
    status: "doubtful",
    waitMs,
    problem,
    checks: delivery.checks + 1,
  });
}
