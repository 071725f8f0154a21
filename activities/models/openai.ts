import { EventSourceParserStream } from "eventsource-parser/stream";
import OpenAI from "openai";
import { parseJson } from "../../core/json.ts";
import type { ModelConnection } from "../../core/models.ts";
import { providerError, unreachable } from "./faults.ts";
import { ModelError, type Protocol } from "./model.ts";
import { createAssembler } from "./openai-reply.ts";
import { toMessages } from "./openai-request.ts";
import { providerFetch } from "./provider-fetch.ts";

const MAX_STREAM_BYTES = 128 * 2 ** 20;

function createClient(model: ModelConnection, timeout: number): OpenAI {
  // The SDK insists on a key, and would add headers from OPENAI_* variables whichever endpoint this is.
  const headers = {
    accept: "text/event-stream",
    ...(model.apiKey && { authorization: `Bearer ${model.apiKey}` }),
  };
  return new OpenAI({
    baseURL: model.baseUrl,
    apiKey: "unused",
    maxRetries: 0,
    timeout,
    logLevel: "off",
    fetch: providerFetch(model, headers),
  });
}

/** OpenAI's chat completions, as the many compatible endpoints speak them. */
export const openai: Protocol = async (model, request) => {
  const { tools, idleMs, signal } = request;
  const silence = new AbortController();
  const idle = setTimeout(() => silence.abort(), idleMs);
  const assembler = createAssembler(model, request.onText);
  let answered = false;
  try {
    // Read raw, because the SDK's iterator hides keep-alives and whether the stream really ended.
    const response = await createClient(model, 2 * idleMs)
      .chat.completions.create(
        {
          model: model.model,
          messages: toMessages(model, request),
          // Some providers refuse an empty list.
          ...(tools.length > 0 && {
            tools: tools.map(({ name, description, inputSchema }) => ({
              type: "function" as const,
              function: { name, description, parameters: inputSchema },
            })),
          }),
          stream: true,
          stream_options: { include_usage: true },
        },
        { signal: AbortSignal.any([signal, silence.signal]) },
      )
      .asResponse();
    answered = true;
    for await (const data of readEvents(model, response, () => idle.refresh())) {
      if (assembler.add(data) === "done") break;
    }
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof ModelError) throw error;
    if (error instanceof Error && error.cause instanceof ModelError) throw error.cause;
    if (!answered && !silence.signal.aborted) throw unreachable(model);
    // What is left is a stream that broke or fell silent, which the assembler judges.
  } finally {
    clearTimeout(idle);
    silence.abort();
  }
  signal.throwIfAborted();
  return assembler.finish();
};

async function* readEvents(
  model: ModelConnection,
  response: Response,
  onBytes: () => void,
): AsyncGenerator<string> {
  if (!response.body || /html|application\/json/.test(response.headers.get("content-type") ?? "")) {
    throw new ModelError(
      "lasting",
      `${model.baseUrl} did not answer with a stream of chat completions. Check the address; it often ends in /v1.`,
    );
  }
  let size = 0;
  const meter = new TransformStream<Uint8Array<ArrayBuffer>, Uint8Array<ArrayBuffer>>({
    transform(bytes, stream) {
      onBytes();
      size += bytes.length;
      if (size > MAX_STREAM_BYTES)
        throw new ModelError("lasting", "The model's reply passed Rove's limit of 128 MB.");
      stream.enqueue(bytes);
    },
  });
  const events = response.body
    .pipeThrough(meter)
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream());
  for await (const { event, data } of events) {
    if (event === "error") throw providerError(model, { body: parseJson(data) ?? data });
    if (data !== "") yield data;
  }
}
