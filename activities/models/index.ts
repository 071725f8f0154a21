import type { Output } from "../../core/api/client.ts";
import type { ToolSpec } from "../../core/calls.ts";
import { Abilities, type ModelConnection, type ModelKind } from "../../core/models.ts";
import { anthropic } from "./anthropic.ts";
import { ModelError, type ModelRequest, type Protocol, type Reply } from "./model.ts";
import { ollama } from "./ollama.ts";
import { openai } from "./openai.ts";

const PROTOCOLS: Record<ModelKind, Protocol> = {
  openai,
  ollama,
  anthropic,
};

export function callModel(model: ModelConnection, request: ModelRequest): Promise<Reply> {
  return PROTOCOLS[model.kind].reply(model, request);
}

const DESCRIBE_TIMEOUT_MS = 4000;
/** The answers of an endpoint that offers no metadata, or none to this key. */
const NO_METADATA = [400, 403, 404, 405, 501];

/** Never throws. Undefined if the provider could not be asked, which is worth another try soon. */
export async function describeModel(model: ModelConnection): Promise<Abilities | undefined> {
  try {
    const signal = AbortSignal.timeout(DESCRIBE_TIMEOUT_MS);
    const said = await PROTOCOLS[model.kind].describe(model, signal);
    const fields = Object.entries(said).filter(([, value]) => value !== undefined);
    return Object.assign(
      {},
      ...fields.map(([name, value]) => Abilities.safeParse({ [name]: value }).data),
    );
  } catch (error) {
    return error instanceof ModelError && NO_METADATA.includes(error.status ?? 0) ? {} : undefined;
  }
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
