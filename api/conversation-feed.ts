import type { Delta, StoredEvent } from "../core/events.ts";
import type { Db } from "../db/database.ts";
import { type Cursor, readNews } from "../db/events.ts";
import { type Feed, serverSentEvent } from "./streams.ts";

const PARTS = ["reasoning", "text"] as const;

/** A conversation's stored events after `seq`, then its text as it arrives, with no gap or repeat. */
export function conversationFeed(db: Db, conversationId: string, seq: number): Feed {
  let cursor: Cursor = { seq, deltaId: "0" };
  let caughtUp = false;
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

  return {
    format: "events",
    topic: `conversation:${conversationId}`,
    async pull() {
      const news = await readNews(db, conversationId, cursor);
      const text = news.events.map(sendEvent).join("") + sendDeltas(news.deltas);
      cursor = news.cursor;
      caughtUp ||= !news.more;
      return { text, more: news.more };
    },
  };
}
