import type { Output } from "../../core/api/client.ts";
import type { ToolSpec } from "../../core/calls.ts";
import type { ModelConnection, ModelKind } from "../../core/models.ts";
import { ModelError, type ModelRequest, type Protocol, type Reply } from "./model.ts";
import { openai } from "./openai.ts";

const PROTOCOLS: Record<ModelKind, Protocol> = { openai };

export function callModel(model: ModelConnection, request: ModelRequest): Promise<Reply> {
  return PROTOCOLS[model.kind](model, request);
}

const TEST_TIMEOUT_MS = 60_000;

/** Makes the same kind of request as a turn does, tools included, so that a pass means something. */
export async function testModel(
  model: ModelConnection,
  tools: ToolSpec[],
): Promise<Output<"testModel">> {
  const signal = AbortSignal.timeout(TEST_TIMEOUT_MS);
  try {
    await callModel(model, {
      instructions: "This is a connection test.",
      history: [{ role: "user", text: "Reply with the word OK." }],
      tools,
      idleMs: 2 * TEST_TIMEOUT_MS,
      signal,
      onText: () => {},
    });
    return { ok: true, message: `Connected: ${model.model} answered.` };
  } catch (error) {
    if (signal.aborted)
      return { ok: false, message: `${model.model} did not answer within a minute.` };
    if (!(error instanceof ModelError)) throw error;
    return { ok: false, message: error.sentence([model.apiKey]) };
  }
}
