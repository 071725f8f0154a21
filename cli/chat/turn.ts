import type { Approval } from "../../core/approvals.ts";
import type { Citation } from "../../core/calls.ts";
import type { ConversationEvent } from "../../core/events.ts";
import { chooseSources } from "../../core/sources.ts";
import { describeContext } from "../../core/usage.ts";
import type { Keyboard } from "../terminal/keyboard.ts";
import { spin } from "../terminal/spinner.ts";
import { duration } from "../terminal/time.ts";
import { showAside } from "./aside.ts";
import type { Chat } from "./chat.ts";
import type { Conversation } from "./conversation.ts";
import { Questions } from "./questions.ts";

type Finished = Extract<ConversationEvent, { type: "turn.finished" }>;

/** How the server ended a turn, or that this terminal gave up on sending it or left it running. */
export type Ending =
  | (Pick<Finished, "reason" | "error" | "context" | "unavailable"> & { sources: Citation[] })
  | { reason: "unsent" | "left" };

export type Turn = {
  /** Gives the turn's id, or undefined if `signal` ended the attempts to start it. */
  start(signal: AbortSignal): Promise<string | undefined>;
  /** Chooses what to show for each event. By default, the event itself. */
  select?(event: ConversationEvent): ConversationEvent[];
  /** The keyboard at which the next message can be written meanwhile. */
  typing?: Keyboard;
};

/** Starts a turn and shows it to its end. Esc or Ctrl+C stops it, and a second Ctrl+C leaves it. */
export async function runTurn(
  chat: Chat,
  conversation: Conversation,
  { start, select = (event) => [event], typing }: Turn,
): Promise<Ending> {
  const stop = new AbortController();
  const watch = new AbortController();
  const errors: unknown[] = [];
  const leave = (error?: unknown): void => {
    if (error) errors.push(error);
    watch.abort();
  };
  const questions = new Questions(chat, leave);
  const interrupt = (): void => (stop.signal.aborted ? leave() : stop.abort());
  const cancel = (turnId: string): void => {
    void questions.withdraw();
    conversation.cancel(turnId, watch.signal).catch(leave);
  };

  const citations: Citation[] = [];
  let answer = "";
  const { progress } = conversation;
  const errands: ConversationEvent[] = [];
  const startedAt = performance.now();
  const activity = new Activity();
  using _spinner = spin(
    chat.screen,
    () => {
      if (stop.signal.aborted) return "Stopping · Ctrl+C again leaves";
      const state = chat.retrier.isDown ? "Reconnecting" : activity.label;
      const seconds = (performance.now() - startedAt) / 1000;
      const time = seconds < 2 ? "" : ` ${duration(seconds)}`;
      return `${state}${time} · ${typing ? "Esc" : "Ctrl+C"} stops`;
    },
    typing?.composerFooter,
  );
  using esc = chat.keyboard?.untilEscape();
  esc?.signal.addEventListener("abort", () => stop.abort());
  process.on("SIGINT", interrupt);
  try {
    const turnId = await start(stop.signal);
    if (!turnId) return { reason: "unsent" };
    if (stop.signal.aborted) cancel(turnId);
    else stop.signal.addEventListener("abort", () => cancel(turnId));
    // These were read before this turn was joined, and it cannot end without them.
    for (const approval of progress.pending) {
      if (stop.signal.aborted || progress.isOfErrand(approval)) continue;
      activity.see({ type: "approval.changed", approval });
      questions.follow(approval);
    }

    for await (const event of conversation.events(watch.signal)) {
      const isOurs = event.turnId === turnId;
      if (!isOurs && progress.isErrand(event.turnId)) {
        errands.push(event);
        continue;
      }
      activity.see(event);
      // The person's own message is on the screen already.
      if (isOurs && event.type === "message.added" && event.message.role === "user") continue;
      for (const each of select(event)) questions.show(each);
      if (!isOurs) continue;
      if (event.type === "tool.finished") citations.push(...(event.citations ?? []));
      if (event.type === "message.added") answer = event.message.text;
      if (event.type === "turn.finished")
        return { ...event, sources: chooseSources(citations, answer) };
    }
    if (errors.length > 0) throw errors[0];
    return { reason: "left" };
  } finally {
    watch.abort();
    await questions.withdraw();
    chat.transcript.end();
    for (const event of errands) showAside(chat, event);
    process.off("SIGINT", interrupt);
  }
}

/** What the turn is busy with, in a word or three. */
class Activity {
  readonly #calls = new Map<string, "waiting" | "running">();
  #isThinking = false;

  see(event: ConversationEvent | { type: "approval.changed"; approval: Approval }): void {
    this.#isThinking = event.type === "reasoning.delta";
    if (event.type === "tool.started") this.#calls.set(event.callId, "running");
    if (event.type === "tool.finished") this.#calls.delete(event.callId);
    if (event.type !== "approval.changed") return;
    const { callId, status } = event.approval;
    if (status === "pending") this.#calls.set(callId, "waiting");
    else this.#calls.delete(callId);
  }

  get label(): string {
    const states = [...this.#calls.values()];
    if (states.includes("running")) return "Running";
    if (states.includes("waiting")) return "Waiting for approval";
    return this.#isThinking ? "Thinking" : "Working";
  }
}

/** How full the window is. A turn that ended before any count has nothing to add to its reason. */
export function contextAfter(ending: Ending): string | undefined {
  const context = "context" in ending ? ending.context : undefined;
  return context || ending.reason === "answered" ? describeContext(context) : undefined;
}

/** Why a turn gave no answer, or undefined if it gave one. */
export function whyNoAnswer(ending: Ending): string | undefined {
  switch (ending.reason) {
    case "answered":
      return undefined;
    case "cancelled":
      return "Stopped.";
    case "limit":
      return "The turn reached its step budget.";
    case "failed":
      return ending.error ?? "The turn failed.";
    case "unsent":
      return "Rove did not confirm the message, so it may not have arrived.";
    case "left":
      return "You left before the turn ended. /resume or the web app shows how it goes on.";
  }
}
