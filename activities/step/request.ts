import { historySize } from "../../core/history.ts";
import type { ModelConnection } from "../../core/models.ts";
import { CHARACTERS_PER_TOKEN } from "../../core/usage.ts";
import type { Db } from "../../db/database.ts";
import type { Attempt } from "../../db/steps.ts";
import { recordUsage, type Spender } from "../../db/usage.ts";
import { callModel } from "../models/index.ts";
import type { ModelError, ModelRequest, Reply } from "../models/model.ts";

const MAX_FAULTS = 4;
const MAX_RETRY_DELAY_MS = 60_000;

/** What every request of one model step shares. */
export type Step = {
  db: Db;
  attempt: Attempt;
  model: ModelConnection;
  idleMs: number;
  signal: AbortSignal;
};

/** The one way in which Rove asks a model for a reply, so that every token reaches the ledger. */
export async function request(
  { db, attempt, model, idleMs, signal }: Omit<Step, "attempt"> & { attempt: Spender },
  content: Omit<ModelRequest, "idleMs" | "signal">,
): Promise<Reply> {
  let received = 0;
  const estimate = (): Promise<void> => {
    const sent =
      content.instructions.length +
      JSON.stringify(content.tools).length +
      historySize(content.history);
    const [inputTokens = 0, outputTokens = 0] = [sent, received].map((size) =>
      Math.ceil(size / CHARACTERS_PER_TOKEN),
    );
    return recordUsage(db, attempt, model, { inputTokens, outputTokens, estimated: true });
  };
  const onText: ModelRequest["onText"] = (part, piece) => {
    received += piece.length;
    content.onText(part, piece);
  };

  signal.throwIfAborted();
  const reply = await callModel(model, { ...content, idleMs, signal, onText }).catch(
    async (error: unknown) => {
      // Counts come last, so a reply that is stopped or breaks off has none, though it is paid for.
      if (received > 0 || signal.aborted) await estimate();
      throw error;
    },
  );
  received += JSON.stringify(reply.calls).length - "[]".length;
  await (reply.usage ? recordUsage(db, attempt, model, reply.usage) : estimate());
  return reply;
}

/** How long to wait before asking again after so many earlier faults. Undefined if it is not worth it. */
export function retryDelayFor(error: ModelError, faults: number): number | undefined {
  const delayMs = error.retryAfterMs ?? 1000 * 2 ** faults;
  const isWorthIt =
    error.kind === "passing" && faults < MAX_FAULTS && delayMs <= MAX_RETRY_DELAY_MS;
  return isWorthIt ? Math.max(delayMs, 100) : undefined;
}
