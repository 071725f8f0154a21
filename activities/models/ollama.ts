/** Ollama's own protocol, local and Cloud. Unlike its `/v1`, it lets Rove set the window. */
import { type ChatRequest, type Message, Ollama } from "ollama";
import { z } from "zod";
import type { Json } from "../../core/json.ts";
import type { ModelConnection } from "../../core/models.ts";
import { createAdjuster } from "./adjust.ts";
import { forOllama } from "./dialects.ts";
import { fetchJson, keyHeader, type Outgoing } from "./exchange.ts";
import { wrongAddress } from "./faults.ts";
import { loose, readLines, readMessage, TokenCount } from "./framing.ts";
import { ModelError, type ModelRequest, type Protocol, type Reply } from "./model.ts";
import { type CallDraft, createReplyWriter } from "./reply.ts";
import { type WireEntry, wireHistory } from "./wire-history.ts";

/** Ollama's default of 4k is too little for an agent, and a model's maximum can exhaust the memory. */
const LOCAL_WINDOW = 32_768;

const adjusting = createAdjuster([["noThinking", /does not support thinking/]]);

export const ollama: Protocol = {
  reply: (model, request) =>
    adjusting(model, (quirks) => {
      const body = toBody(model, request, quirks.has("noThinking") ? undefined : model.reasoning);
      return readReply(
        model,
        request,
        through(model, (client) => client.chat(body)),
      );
    }),
  describe,
};

function through(model: ModelConnection, send: (client: Ollama) => Promise<unknown>): Outgoing {
  return {
    headers: keyHeader(model),
    send: ({ baseURL, fetch }) => send(new Ollama({ host: baseURL, fetch })),
  };
}

// The request

function toBody(
  model: ModelConnection,
  { instructions, history, tools }: ModelRequest,
  think: boolean | undefined,
): ChatRequest & { stream: true; truncate: false } {
  return {
    model: model.model,
    stream: true,
    think,
    // Otherwise Ollama drops old messages without a word.
    truncate: false,
    options: { num_ctx: model.contextTokens ?? LOCAL_WINDOW, num_predict: model.maxOutputTokens },
    ...(tools.length > 0 && {
      tools: tools.map(forOllama).map(({ name, description, inputSchema }) => ({
        type: "function",
        function: { name, description, parameters: inputSchema },
      })),
    }),
    messages: [
      { role: "system", content: instructions },
      ...wireHistory(model, history).flatMap(toMessages),
    ],
  };
}

function toMessages(entry: WireEntry): Message[] {
  if (entry.role === "user") {
    const images = entry.images.map(({ base64 }) => base64);
    return [{ role: "user", content: entry.text, ...(images.length > 0 && { images }) }];
  }
  const { text, calls, opaque } = entry;
  const toolCalls = calls.map(({ id, tool, input }) => ({
    id,
    function: { name: tool, arguments: input },
  }));
  return [
    {
      role: "assistant",
      content: text,
      ...(typeof opaque.thinking === "string" && { thinking: opaque.thinking }),
      ...(calls.length > 0 && { tool_calls: toolCalls }),
    },
    ...calls.map(({ id, tool, result }) => ({
      role: "tool",
      tool_name: tool,
      tool_call_id: id,
      content: result,
    })),
  ];
}

// The reply

const Call = z.object({
  function: z.object({ name: z.string(), arguments: z.custom<Json>().optional() }),
});

const Line = z.object({
  message: z
    .object({
      content: z.string().nullish(),
      thinking: loose(z.string()),
      tool_calls: z.array(Call).nullish(),
    })
    .nullish(),
  done: loose(z.boolean()),
  done_reason: loose(z.string()),
  prompt_eval_count: TokenCount,
  eval_count: TokenCount,
});

async function readReply(
  model: ModelConnection,
  request: ModelRequest,
  outgoing: Outgoing,
): Promise<Reply> {
  const writer = createReplyWriter(model, request);
  const calls: CallDraft[] = [];
  let thinking = "";
  let last: z.infer<typeof Line> | undefined;

  for await (const line of readLines(model, request, outgoing)) {
    const read = readMessage(model, request, Line, line);
    const { message, done } = read;
    if (!last && !message && done === undefined) throw wrongAddress(model);
    last = read;
    thinking += message?.thinking ?? "";
    writer.reasoning(message?.thinking);
    writer.text(message?.content);
    for (const { function: called } of message?.tool_calls ?? []) {
      const given = called.arguments ?? {};
      writer.countCall();
      calls.push({
        tool: writer.count(called.name),
        arguments: writer.count(typeof given === "string" ? given : JSON.stringify(given)),
      });
    }
    if (done) break;
  }

  return writer.finish({
    calls,
    ending: !last?.done ? undefined : last.done_reason === "length" ? "length" : "complete",
    // Ollama leaves out a count of zero.
    usage: { inputTokens: last?.prompt_eval_count, outputTokens: last?.eval_count ?? 0 },
    opaque: thinking ? { thinking } : undefined,
  });
}

// The metadata

const Shown = z
  .object({
    capabilities: loose(z.array(z.string())),
    model_info: loose(z.record(z.string(), z.unknown())),
    remote_host: loose(z.string()),
  })
  .partial()
  .catch({});

async function describe(
  model: ModelConnection,
  signal: AbortSignal,
): ReturnType<Protocol["describe"]> {
  const shown = await fetchJson(
    model,
    signal,
    through(model, (client) => client.show({ model: model.model })),
  ).catch((error: unknown) => {
    // A model that has yet to be pulled will have metadata once it is.
    const isMissing = error instanceof ModelError && error.mentions(/model .* not found/);
    throw isMissing ? new ModelError("passing", error.message) : error;
  });
  const { capabilities, model_info: info = {}, remote_host } = Shown.parse(shown);
  const most = info[`${info["general.architecture"]}.context_length`];
  const isCloud =
    remote_host ||
    new URL(model.baseUrl).hostname === "ollama.com" ||
    /[:-]cloud$/.test(model.model);
  return {
    contextTokens: typeof most === "number" && !isCloud ? Math.min(most, LOCAL_WINDOW) : most,
    images: capabilities?.includes("vision"),
    reasoning: capabilities?.includes("thinking"),
  };
}
