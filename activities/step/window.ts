import { MIN_EXCERPT_LENGTH } from "../../core/bounded-text.ts";
import { type Entry, fitHistory, historySize } from "../../core/history.ts";
import type { ModelConnection } from "../../core/models.ts";
import { CHARACTERS_PER_TOKEN } from "../../core/usage.ts";
import { type Past, saveFittingSize } from "../../db/history.ts";
import { ModelError } from "../models/model.ts";
import { renderPast, type View } from "./render.ts";
import type { Step } from "./request.ts";
import { foldOldest } from "./summary.ts";

/** Older turns are summarised from this share of the window on. The rest is for the reply, and for error. */
const NEAR_LIMIT = 0.75;
/** Whatever the window, so that a turn's cost stops growing with its conversation. */
const MAX_MESSAGES = 400;
const MAX_SIZE = 2_000_000;
/** No model takes less. It keeps one odd refusal from starving a conversation. */
const MIN_SIZE = 4000;
/** After each refusal as too long, the next try keeps this share. The last keeps only what must stay. */
const SHRINKS = [1 / 2, 1 / 2, 1 / 4, 0];

function windowOf({ contextTokens = Number.POSITIVE_INFINITY }: ModelConnection): number {
  return contextTokens * CHARACTERS_PER_TOKEN;
}

/** How many characters of history one request is believed to take. */
export function limitFor(
  model: ModelConnection,
  fixedSize: number,
  fittingSize = MAX_SIZE,
): number {
  return Math.max(MIN_SIZE, Math.min(MAX_SIZE, fittingSize, windowOf(model) * 0.9 - fixedSize));
}

/** In characters of history: `limit` is one request's, and `room` is where summarising begins. */
function measure(
  { model, attempt: { context, fittingSize } }: Step,
  fixedSize: number,
): { limit: number; room: number } {
  const limit = limitFor(model, fixedSize, fittingSize ?? MAX_SIZE);
  // The provider's count of the last request beats any estimate. Its reply's hidden reasoning is not sent again.
  const overhead = context ? context.inputTokens * CHARACTERS_PER_TOKEN - context.size : fixedSize;
  return { limit, room: Math.min(limit, windowOf(model) * NEAR_LIMIT - overhead) };
}

/** Shortens the newest results as far as needed, then leaves out the oldest messages, and the summary last. */
export function shorten(past: Past, view: View, maxSize: number): Entry[] {
  const summary = renderPast({ ...past, messages: [] }, view);
  const room = maxSize - historySize(summary);
  let entries: Entry[];
  let { excerptLength } = view;
  do {
    entries = renderPast(
      { ...past, summary: null },
      { ...view, excerptLength: Math.max(excerptLength, MIN_EXCERPT_LENGTH) },
    );
    excerptLength *= 0.7;
  } while (historySize(fitHistory(entries, 0)) > room && excerptLength > MIN_EXCERPT_LENGTH * 0.7);
  return room > 0 ? [...summary, ...fitHistory(entries, room)] : fitHistory(entries, maxSize);
}

/**
 * Asks with a history that fits the model's window. Near the limit, or when the provider refuses it
 * as too long, older turns are summarised; where that is not enough, they are left out.
 */
export async function withinWindow<T>(
  step: Step,
  { view, fixedSize, ...start }: { past: Past; view: View; fixedSize: number },
  ask: (history: Entry[]) => Promise<T>,
): Promise<T> {
  let { past } = start;
  let { limit, room } = measure(step, fixedSize);
  let refusedSize = Number.POSITIVE_INFINITY;

  function learn(size: number, share: number): void {
    refusedSize = Math.min(refusedSize, size);
    limit = Math.min(limit, size * share);
    room = Math.min(room, limit);
  }

  async function makeRoom(): Promise<void> {
    while (
      limit > 0 &&
      (past.messages.length > MAX_MESSAGES || historySize(renderPast(past, view)) > room)
    ) {
      const folded = await foldOldest(step, past, view, {
        keepSize: room / 3,
        maxSize: Math.max(limit, MIN_SIZE),
      });
      if (!folded) return;
      if ("refusedSize" in folded) learn(folded.refusedSize, 1 / 2);
      else past = folded;
    }
  }

  let refusal: unknown;
  for (const share of [...SHRINKS, undefined]) {
    await makeRoom();
    const history = shorten(past, view, limit);
    const size = historySize(history);
    try {
      if (!refusal || size < refusedSize) {
        const answer = await ask(history);
        if (Number.isFinite(refusedSize))
          await saveFittingSize(step.db, step.attempt, Math.floor(refusedSize / 2));
        return answer;
      }
    } catch (error) {
      if (!(error instanceof ModelError && error.kind === "context")) throw error;
      refusal = error;
    }
    learn(size, share ?? 0);
  }
  throw refusal;
}
