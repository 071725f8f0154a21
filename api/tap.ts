import { callInOneLine } from "../core/arguments.ts";
import type { Person } from "../core/people.ts";
import { excerpt, plural, printable } from "../core/text.ts";
import type { Db } from "../db/database.ts";
import { type FeedEvent, feedStart, readFeed } from "../db/feed.ts";
import type { Feed } from "./streams.ts";

const MAX_TEXT_LENGTH = 500;

/** `quote` gives a turn's text to its author alone. */
function describe(event: FeedEvent, quote: (text?: string) => string): string {
  switch (event.type) {
    case "message.added":
      return `${event.message.role === "user" ? "message" : "answer"}${quote(event.message.text)}`;
    case "summary.added":
      return `summary${quote(event.text)}`;
    case "notice.added":
      return `notice${quote(event.text)}`;
    case "turn.resumed":
      return "turn resumed";
    case "approval.changed": {
      const { status, decision, votes } = event.approval;
      const progress = votes.length > 0 ? ` with ${plural(votes.length, "vote")}` : "";
      return `approval ${status}${decision ? ` by ${decision.by.name}` : progress}: ${callInOneLine(event.approval, MAX_TEXT_LENGTH)}`;
    }
    case "tool.sleeping":
      return `sleeping until ${event.runAt.slice(0, 19)}Z: ${callInOneLine(event, MAX_TEXT_LENGTH)}`;
    case "guard.changed":
      return `guard ${event.guard.status}: ${callInOneLine(event.guard.plan.change, MAX_TEXT_LENGTH)}`;
    case "tool.started":
      return `running: ${callInOneLine(event, MAX_TEXT_LENGTH)}`;
    case "tool.finished":
    case "tool.resolved":
      return `result ${event.status}${quote(event.output)}`;
    case "turn.finished": {
      const { inputTokens, outputTokens } = event.usage;
      return `turn ${event.reason} (${inputTokens} tokens in, ${outputTokens} out)${quote(event.error)}`;
    }
  }
}

/** One event is always one line, so no text can pass for another entry. */
function lines(events: FeedEvent[], viewer: Person): string {
  const line = (event: FeedEvent): string => {
    const quote = (text?: string): string =>
      text && event.author.id === viewer.id ? `: ${excerpt(text, MAX_TEXT_LENGTH)}` : "";
    const fields = [
      `${event.at.slice(0, 19)}Z`,
      event.conversationId.slice(0, 8),
      event.author.name,
      describe(event, quote),
    ];
    return `${printable(fields.join("  "))}\n`;
  };
  return events.map(line).join("");
}

export async function tapTail(db: Db, viewer: Person, count: number): Promise<string> {
  let after = await feedStart(db, viewer, count);
  let text = "";
  for (let left = count; left > 0; ) {
    const { events, lastPosition } = await readFeed(db, viewer, { after });
    if (!lastPosition) break;
    text += lines(events.slice(0, left), viewer);
    left -= events.length;
    after = lastPosition;
  }
  return text;
}

/** Events commit in order only within a conversation, so each is followed by its own numbers. */
export function tapFeed(db: Db, viewer: Person): Feed {
  const unread = new Map<string, { fromSeq: number; toSeq: number }>();
  return {
    format: "lines",
    topic: "event",
    heard(conversationId = "", seq = "") {
      unread.set(conversationId, {
        fromSeq: unread.get(conversationId)?.fromSeq ?? Number(seq),
        toSeq: Number(seq),
      });
    },
    async pull() {
      const [next] = unread;
      if (!next) return { text: "" };
      const [conversationId, range] = next;
      const { events, more } = await readFeed(db, viewer, { conversationId, ...range });
      const fromSeq = (more ? (events.at(-1)?.seq ?? range.toSeq) : range.toSeq) + 1;
      const { toSeq } = unread.get(conversationId) ?? range;
      unread.delete(conversationId);
      if (fromSeq <= toSeq) unread.set(conversationId, { fromSeq, toSeq });
      return { text: lines(events, viewer), more: unread.size > 0 };
    },
  };
}
