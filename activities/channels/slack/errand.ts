import { GUARD_LABELS, UNDER_WAY } from "../../../core/guards.ts";
import { BUTTONS } from "../../../core/slack.ts";
import { excerpt, printable } from "../../../core/text.ts";
import type { TurnState } from "../../../db/channels/news.ts";
import {
  bold,
  buttons,
  confirmedButton,
  lines,
  link,
  type Payload,
  type Piece,
  time,
} from "./blocks.ts";
import { revokeButton } from "./card.ts";
import { escapeText } from "./rich-text.ts";

/** The notice that opens an errand. It goes on to show the errand's sleep or guard, and the button that ends it. */
export function renderErrand(
  { events, conversationId }: TurnState,
  roveUrl: string,
): Payload | undefined {
  const notice = events.find((event) => event.type === "notice.added");
  if (!notice) return undefined;
  const text = excerpt(printable(notice.text), 1000);
  const opening = [
    text,
    ...(notice.path ? [" ", link("Open in Rove", roveUrl + notice.path)] : []),
  ];
  const render = (rows: Piece[][], ...offer: Parameters<typeof buttons>): Payload => ({
    text: escapeText(text),
    blocks: [lines(opening, ...rows), ...(offer.length > 0 ? [buttons(...offer)] : [])],
  });

  const guard = events.findLast((event) => event.type === "guard.changed")?.guard;
  if (guard) {
    const standing = [
      bold(`${GUARD_LABELS[guard.status]}. `),
      excerpt(printable(guard.standing), 600),
    ];
    if (!UNDER_WAY.includes(guard.status)) return render([standing]);
    const stop = confirmedButton(
      BUTTONS.stopGuard,
      "Stop guarding",
      `${conversationId} ${guard.id}`,
      {
        title: "Stop guarding this change?",
        text: "The change stays as it is. It is not checked again, and not undone.",
      },
    );
    return render([standing], stop);
  }
  // A call that people approved has a card, which shows its sleep.
  const last = events.at(-1);
  if (last?.type !== "tool.sleeping" || events.some(({ type }) => type === "approval.changed"))
    return render([]);
  return render(
    [["It sleeps until ", time(last.runAt), "."]],
    revokeButton(conversationId, last.callId),
  );
}

/** Only these errands' notices ever change. */
export function isLasting({ events }: TurnState): boolean {
  return events.some(({ type }) => type === "guard.changed" || type === "tool.sleeping");
}
