import { KEPT_LENGTH, MIN_EXCERPT_LENGTH } from "../../core/bounded-text.ts";
import { type Entry, fitHistory, historySize } from "../../core/history.ts";
import { type Past, saveSummary } from "../../db/history.ts";
import { countSummary } from "../../db/steps.ts";
import { ModelError } from "../models/model.ts";
import { renderPast, type View } from "./render.ts";
import { CHARACTERS_PER_TOKEN, request, type Step } from "./request.ts";
import { completeSummary, SUMMARY_INSTRUCTIONS, splitPast, transcriptOf } from "./summary.ts";

/** Older turns are summarised from this share of the window on. The rest is for the reply, and for error. */
const NEAR_LIMIT = 0.75;
/** Whatever the window, so that a turn's cost stops growing with its conversation. */
const MAX_MESSAGES = 400;
const MAX_SIZE = 2_000_000;
const MAX_SUMMARIES_PER_TURN = 6;
/** After each refusal as too long, the next try keeps this share. The last keeps only what must stay. */
const SHRINKS = [1 / 2, 1 / 2, 1 / 4, 0];

/** One result takes an eighth of the window at most. */
export function excerptLengthFor(windowTokens = Number.POSITIVE_INFINITY): number {
  return Math.max(
    MIN_EXCERPT_LENGTH,
    Math.min(2 * KEPT_LENGTH + 500, (windowTokens * CHARACTERS_PER_TOKEN) / 8),
  );
}

/** How many characters of history fit, judged from the provider's last count where there is one. */
function roomFor({ model, attempt: { context } }: Step, fixedSize: number): number {
  if (!model.contextTokens) return MAX_SIZE;
  const { usedTokens, size } = context ?? { usedTokens: fixedSize / CHARACTERS_PER_TOKEN, size: 0 };
  return Math.min(
    MAX_SIZE,
    size + (model.contextTokens * NEAR_LIMIT - usedTokens) * CHARACTERS_PER_TOKEN,
  );
}

/** Gives the past unchanged if there is nothing to summarise, no try left, or no summary to be had. */
async function summarise(step: Step, past: Past, view: View, room: number): Promise<Past> {
  const { db, attempt } = step;
  const maxSize = Math.max(room, 4 * MIN_EXCERPT_LENGTH);
  const { older, newer } = splitPast(past, view, room / 3);
  const last = older.at(-1);
  if (!last || (await countSummary(db, attempt)) > MAX_SUMMARIES_PER_TURN) return past;

  let written = "";
  try {
    await request(step, {
      instructions: SUMMARY_INSTRUCTIONS,
      history: [{ role: "user", text: transcriptOf({ ...past, messages: older }, view, maxSize) }],
      tools: [],
      onText(part, piece) {
        if (part === "text") written += piece;
      },
    });
  } catch (error) {
    if (error instanceof ModelError && error.kind === "context") return past;
    throw error;
  }
  if (!written.trim()) return past;
  const summary = completeSummary(view.clean(written), { ...past, older, newer }, maxSize);
  await saveSummary(db, attempt, summary, last);
  return { summary, messages: newer };
}

/**
 * Asks with a history that fits the model's window. Near the limit, or when the provider refuses it
 * as too long, older turns are summarised; where that is not enough, they are left out.
 */
export async function withinWindow<T>(
  step: Step,
  start: { past: Past; view: View; fixedSize: number },
  ask: (history: Entry[]) => Promise<T>,
): Promise<T> {
  let { past, view } = start;
  let history = renderPast(past, view);
  const room = roomFor(step, start.fixedSize);
  if (historySize(history) > room || past.messages.length > MAX_MESSAGES) {
    past = await summarise(step, past, view, Math.max(room, 0));
    history = fitHistory(renderPast(past, view), MAX_SIZE);
  }
  for (const share of SHRINKS) {
    try {
      return await ask(history);
    } catch (error) {
      if (!(error instanceof ModelError && error.kind === "context")) throw error;
      const refusedSize = historySize(history);
      const size = refusedSize * share;
      view = {
        ...view,
        excerptLength: Math.max(MIN_EXCERPT_LENGTH, Math.min(view.excerptLength, size / 2)),
      };
      if (share > 0) past = await summarise(step, past, view, size);
      history = fitHistory(
        renderPast(past, view),
        Math.max(size, share > 0 ? 2 * MIN_EXCERPT_LENGTH : 0),
      );
      if (historySize(history) >= refusedSize && share === 0) throw error;
    }
  }
  return ask(history);
}
