/** What Slack is told of a conversation's events. */
import type { Approval } from "../../../core/approvals.ts";
import type { Thread } from "../../../core/channels.ts";
import type { StoredEvent } from "../../../core/events.ts";
import type { JsonObject } from "../../../core/json.ts";
import { BUTTONS } from "../../../core/slack.ts";
import { chooseSources, describeUnavailable } from "../../../core/sources.ts";
import { excerpt, printable } from "../../../core/text.ts";
import type { Post } from "../../../db/channels/deliveries.ts";
import type { News, TurnState } from "../../../db/channels/news.ts";
import { endingAfter } from "../last-reply.ts";
import { bold, button, buttons, code, lines, link, type Payload, smallPrint } from "./blocks.ts";
import { renderCard } from "./card.ts";
import type { Slack } from "./client.ts";
import { isLasting, renderErrand } from "./errand.ts";
import { renderMarkdown } from "./markdown.ts";
import { callLabel, progressSlot, renderProgress } from "./progress.ts";
import { escapeText } from "./rich-text.ts";

type Surroundings = Pick<Slack, "settings" | "roveUrl">;
type Draft = Omit<Post, "payload"> & { payload: Payload };
type Card = Pick<Post, "destination" | "thread"> & { slot: string };

const MAX_SOURCES = 8;

export function plan(slack: Surroundings, news: News, thread: Thread | undefined): Post[] {
  const cards: Card[] = [...news.slots];
  const drafts = news.turns.flatMap((turn): Draft[] => {
    const events = news.events.filter(({ turnId }) => turnId === turn.id);
    const requests = (event: StoredEvent): Draft[] =>
      event.type === "approval.changed" ? planCards(slack, event.approval, thread, cards) : [];
    if (!thread) return events.flatMap(requests);

    const to = { destination: thread.destination, thread: thread.thread };
    const progress = { kind: "progress", slot: progressSlot(turn.id) } as const;
    const note = turn.errand
      ? planErrand(slack, turn, events, thread)
      : [{ ...to, ...progress, payload: renderProgress(turn) }];
    const isOvertaken = news.overtaken.some(({ turnId }) => turnId === turn.id);
    const posts = events.flatMap((event) => [
      ...requests(event),
      ...replies(slack, event, turn, { thread, expiresAt: news.expiresAt }).map(
        (payload) => ({ ...to, kind: "reply", payload }) as const,
      ),
      ...notices(slack, event).map((payload) => ({ ...to, kind: "notice", payload }) as const),
      ...(turn.errand
        ? []
        : planResume(event, thread, isOvertaken ? undefined : turn.conversationId)),
    ]);
    // A thread whose first message was deleted lasts only while it has a reply, so the note is removed last.
    return note[0]?.payload.remove ? [...posts, ...note] : [...note, ...posts];
  });
  // Retry and Continue go once another turn follows.
  const spent = news.overtaken
    .filter(({ turnId }) => news.slots.some(({ slot }) => slot === resumeSlot(turnId)))
    .flatMap((event) => (thread ? planResume(event, thread, undefined) : []));
  return [...spent, ...drafts].map((draft) => ({
    ...draft,
    payload: draft.payload as unknown as JsonObject,
  }));
}

/** Rewrites every card that the request has, and adds to `cards` any that it now needs. */
function planCards(
  { settings: { approvalsChannel }, roveUrl }: Surroundings,
  approval: Approval,
  thread: Thread | undefined,
  cards: Card[],
): Draft[] {
  const { id, status, remindedAt } = approval;
  const first = `card ${id}`;
  const wanted: Card[] = thread ? [{ ...thread, slot: first }] : [];
  // A rewrite alerts nobody, so each reminder is a card of its own.
  if (approvalsChannel && (remindedAt || thread?.direct)) {
    const slot = remindedAt ? `${first} ${remindedAt}` : first;
    wanted.push({ destination: approvalsChannel, thread: null, slot });
  }
  const isNew = (card: Card): boolean =>
    !cards.some(({ destination, slot }) => destination === card.destination && slot === card.slot);
  if (status === "pending") cards.push(...wanted.filter(isNew));
  return cards
    .filter(({ slot }) => slot.startsWith(first))
    .map(({ destination, thread, slot }) => ({
      ...{ kind: "approval", destination, thread, slot },
      payload: renderCard(approval, roveUrl, slot !== first),
    }));
}

function planErrand(
  { roveUrl }: Surroundings,
  turn: TurnState,
  fresh: StoredEvent[],
  { destination, thread }: Thread,
): Draft[] {
  const payload = renderErrand(turn, roveUrl);
  const slot = isLasting(turn) ? `errand ${turn.id}` : null;
  const isDue = slot || fresh.some(({ type }) => type === "notice.added");
  return payload && isDue ? [{ kind: "notice", destination, thread, slot, payload }] : [];
}

function replies(
  { roveUrl }: Surroundings,
  event: StoredEvent,
  turn: TurnState,
  { thread, expiresAt }: { thread: Thread; expiresAt: Date | null },
): Payload[] {
  if (event.type !== "message.added" || event.message.role === "user") return [];
  const parts: Payload[] = event.message.text.trim() ? renderMarkdown(event.message.text) : [];
  const last = parts.at(-1);
  const ending = endingAfter(event, turn);
  if (!last || !ending) return parts;

  const cited = turn.events.flatMap(
    (each) => (each.type === "tool.finished" && each.citations) || [],
  );
  const sources = chooseSources(cited, event.message.text)
    .slice(0, MAX_SOURCES)
    .flatMap(({ title, path }, index) => [
      index === 0 ? "Sources: " : " · ",
      link(excerpt(printable(title), 80).replaceAll("<", "‹"), roveUrl + path),
    ]);
  const notes = [
    ending.unavailable && excerpt(describeUnavailable(ending.unavailable), 300),
    // A legal hold is nothing to announce to a channel.
    expiresAt &&
      `Rove forgets this thread on ${expiresAt.toISOString().slice(0, 10)} if it stays idle.`,
    !thread.direct && "Say “mute” and it will answer only when mentioned.",
  ];
  if (sources.length > 0) last.blocks.push(lines(sources));
  if (notes.some(Boolean)) last.blocks.push(smallPrint(notes.filter(Boolean).join(" ")));
  return parts;
}

function notices({ roveUrl }: Surroundings, event: StoredEvent): Payload[] {
  if (event.type === "tool.finished" && event.status === "unknown") {
    const doubt = " may or may not have happened, and was not run again. Check, then ";
    const row = [bold("Outcome unknown. "), code(callLabel(event)), doubt];
    const text = "Outcome unknown: a call may or may not have happened.";
    return [
      { text, blocks: [lines([...row, link("answer in Rove", `${roveUrl}/approvals`), "."])] },
    ];
  }
  return [];
}

function resumeSlot(turnId: string): string {
  return `resume ${turnId}`;
}

/** Says why a turn stopped short. Given its conversation, it offers the way on. */
function planResume(
  event: StoredEvent,
  { destination, thread }: Thread,
  conversationId: string | undefined,
): Draft[] {
  if (event.type !== "turn.finished" || (event.reason !== "failed" && event.reason !== "limit"))
    return [];
  const { reason, error, turnId } = event;
  const text =
    reason === "limit"
      ? "Rove has taken as many steps as one turn may."
      : excerpt(printable(error ?? "The turn failed."), 600);
  const label = reason === "limit" ? "Continue" : "Retry";
  const offer = conversationId
    ? [buttons(button(BUTTONS.resume, label, `${conversationId} ${turnId}`))]
    : [];
  const payload = { text: escapeText(text), blocks: [lines([text]), ...offer] };
  return [{ kind: "notice", destination, thread, slot: resumeSlot(turnId), payload }];
}
