import type { Page } from "../core/api/route.ts";
import type { Delta, StoredEvent } from "../core/events.ts";
import type { Db } from "../db/database.ts";
import { type Cursor, listEvents, readNews } from "../db/events.ts";
import { type Feed, serverSentEvent } from "./streams.ts";

const PARTS = ["reasoning", "text"] as const;
/** A slow reader holds one pull in memory: this many characters, and at most one event more. */
export const PULL_LENGTH = 2 ** 18;
const MAX_EVENTS = 100;
const PAGE = { events: 10_000, length: 2 ** 24 };

/** The stored events after `seq`. A page of large ones ends early, as it is held in memory whole. */
export async function readEventPage(
  db: Db,
  conversationId: string,
  seq: number,
): Promise<Page<StoredEvent>> {
  const items: StoredEvent[] = [];
  for (let length = 0; ; ) {
    const events = await listEvents(db, conversationId, items.at(-1)?.seq ?? seq, MAX_EVENTS);
    for (const event of events) {
      if (length >= PAGE.length || items.length === PAGE.events)
        return { items, nextCursor: String(items.at(-1)?.seq) };
      items.push(event);
      length += JSON.stringify(event).length;
    }
    if (events.length < MAX_EVENTS) return { items };
  }
}

/** A conversation's stored events after `seq`, then its text as it arrives, with no gap or repeat. */
export function conversationFeed(db: Db, conversationId: string, seq: number): Feed {
  let cursor: Cursor = { seq, deltaId: "0" };
  let caughtUp = false;
  /** How many events to read while they are large, so that few are read only to be put back. */
  let fewer: number | undefined;
  /** The reply so far, as this reader has it. */
  let shown = { reasoning: "", text: "" };

  function sendDelta(delta: Delta): string {
    if (delta.type === "text.reset") shown = { reasoning: "", text: "" };
    if (delta.type === "text.delta") shown.text += delta.text;
    if (delta.type === "reasoning.delta") shown.reasoning += delta.text;
    return serverSentEvent(delta);
  }

  const sendReset = (turnId: string): string =>
    sendDelta({ type: "text.reset", turnId, text: "", offset: 0 });

  /** A stored reply replaces its last deltas before they are read, so they are made up from it. */
  function sendRest(
    turnId: string,
    { text, reasoning = "" }: { text: string; reasoning?: string },
  ): string {
    const whole = { reasoning, text };
    let out = PARTS.every((part) => whole[part].startsWith(shown[part])) ? "" : sendReset(turnId);
    for (const part of PARTS) {
      const offset = shown[part].length;
      const rest = whole[part].slice(offset);
      if (rest) out += sendDelta({ type: `${part}.delta`, turnId, text: rest, offset });
    }
    return out;
  }

  function sendEvent(event: StoredEvent): string {
    const isReply = event.type === "message.added" && event.message.role === "assistant";
    const rest = isReply && caughtUp ? sendRest(event.turnId, event.message) : "";
    if (isReply || event.type === "turn.finished") shown = { reasoning: "", text: "" };
    return rest + serverSentEvent(event, event.seq);
  }

  function sendDeltas(deltas: Delta[]): string {
    const [first] = deltas;
    // A reader who reconnects may hold some of this text already.
    const resets =
      first && !caughtUp && (first.type === "text.delta" || first.type === "reasoning.delta");
    return (resets ? sendReset(first.turnId) : "") + deltas.map(sendDelta).join("");
  }

  /** Those that fit. The rest are read again. */
  function sendEvents(events: StoredEvent[]): { text: string; count: number } {
    const sent = { text: "", count: 0 };
    for (const event of events) {
      if (sent.text.length >= PULL_LENGTH) break;
      sent.text += sendEvent(event);
      sent.count++;
      cursor = { ...cursor, seq: event.seq };
    }
    return sent;
  }

  return {
    format: "events",
    topic: `conversation:${conversationId}`,
    async pull() {
      if (fewer) {
        const { text, count } = sendEvents(await listEvents(db, conversationId, cursor.seq, fewer));
        fewer = count > 0 && 2 * count < MAX_EVENTS ? 2 * count : undefined;
        return { text, more: true };
      }
      const news = await readNews(db, conversationId, cursor);
      const sent = sendEvents(news.events);
      if (sent.count < news.events.length) {
        fewer = sent.count;
        return { text: sent.text, more: true };
      }
      const text = sent.text + sendDeltas(news.deltas);
      cursor = news.cursor;
      caughtUp ||= !news.more;
      return { text, more: news.more };
    },
  };
}
