import { callInOneLine } from "../../../core/arguments.ts";
import type { OutcomeStatus } from "../../../core/calls.ts";
import type { FinishReason } from "../../../core/events.ts";
import type { Part } from "../../../core/guards.ts";
import { BUTTONS } from "../../../core/slack.ts";
import { plural, printable, tail } from "../../../core/text.ts";
import type { TurnState } from "../../../db/channels/news.ts";
import { button, buttons, code, lines, type Payload, type Piece, smallPrint } from "./blocks.ts";

const MAX_CALLS = 6;
const MAX_TEXT_LENGTH = 500;

const STATES: Record<OutcomeStatus | "waiting" | "running", string> = {
  waiting: "… Waiting for approval",
  running: "… Running",
  succeeded: "✓ Ran",
  failed: "✗ Failed",
  denied: "✗ Denied",
  expired: "✗ Expired",
  stale: "✗ Void",
  cancelled: "✗ Stopped",
  unknown: "? Outcome unknown",
  deferred: "→ Put off until later",
};

const ENDINGS: Record<FinishReason, string> = {
  answered: "Done.",
  cancelled: "Stopped.",
  limit: "Paused.",
  failed: "Failed.",
};

/** A command needs no tool's name before it. */
export function callLabel(call: Part): string {
  return callInOneLine(call, 100).replace(/^run_command /, "") || "(nothing)";
}

function callsOf({ events }: TurnState): { state: keyof typeof STATES; text: string }[] {
  const calls = new Map<string, { state: keyof typeof STATES; text: string }>();
  for (const event of events) {
    if (event.type === "approval.changed" && !calls.has(event.approval.callId)) {
      calls.set(event.approval.callId, { state: "waiting", text: callLabel(event.approval) });
    } else if (event.type === "tool.started" || event.type === "tool.finished") {
      const state = event.type === "tool.started" ? "running" : event.status;
      calls.set(event.callId, { state, text: callLabel(event) });
    }
  }
  return [...calls.values()];
}

export function progressSlot(turnId: string): string {
  return `turn ${turnId}`;
}

/**
 * One message for each turn: its calls, the end of the reply so far, and Stop. An update cannot turn
 * unfurling off, so the model's words are never in its `text`, and never a link.
 */
export function renderProgress(turn: TurnState, written = ""): Payload {
  const calls = callsOf(turn);
  const reason = turn.events.find((event) => event.type === "turn.finished")?.reason;
  const isWaiting = calls.some(({ state }) => state === "waiting");
  const busy = isWaiting ? "Waiting for approval…" : "Working…";
  const text = reason ? ENDINGS[reason] : turn.status === "queued" ? "Next in line…" : busy;

  const earlier = calls.length - MAX_CALLS;
  const shown = tail(printable(written).trim(), MAX_TEXT_LENGTH);
  const rows: Piece[][] = [
    ...(earlier > 0 ? [[plural(earlier, "earlier call")]] : []),
    ...calls.slice(-MAX_CALLS).map((call) => [`${STATES[call.state]} `, code(call.text)]),
    ...(shown ? [[written.length > MAX_TEXT_LENGTH ? `…${shown}` : shown]] : []),
  ];
  const stop = buttons(button(BUTTONS.stop, "Stop", `${turn.conversationId} ${turn.id}`));
  return {
    text,
    blocks: [
      ...(rows.length > 0 ? [lines(...rows)] : []),
      smallPrint(text),
      ...(turn.status === "running" ? [stop] : []),
    ],
    ...(reason && reason !== "cancelled" && calls.length === 0 && { remove: true }),
  };
}
