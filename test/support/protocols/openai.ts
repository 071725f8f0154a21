import { findFault, OPENAI } from "./schemas.ts";
import { halves, type StandIn } from "./stand-in.ts";

export function chunk(delta: object, finish_reason: string | null = null): object {
  return { object: "chat.completion.chunk", choices: [{ index: 0, delta, finish_reason }] };
}

const event = (data: object) => `data: ${JSON.stringify(data)}\n\n`;

function readMessage(message) {
  if (!Array.isArray(message.content)) return message;
  return {
    ...message,
    content: message.content.map(({ text }) => text).join(""),
    images: message.content.flatMap(
      ({ image_url }) => image_url?.url.match(/^data:image\/\w+;base64,(.+)$/)[1] ?? [],
    ),
  };
}

function toUsage({
  inputTokens,
  outputTokens,
  cacheReadTokens,
  cacheWriteTokens,
  extraOutputTokens = 0,
}) {
  return {
    prompt_tokens: inputTokens,
    completion_tokens: outputTokens,
    total_tokens: inputTokens + outputTokens + extraOutputTokens,
    prompt_tokens_details: { cached_tokens: cacheReadTokens, cache_write_tokens: cacheWriteTokens },
  };
}

export const openai: StandIn = {
  base: "/v1",
  replyRoute: "POST /v1/chat/completions",
  contentType: "text/event-stream",
  metadataRoute: () => "GET /v1/models",
  describe(id, { contextTokens, images }) {
    const architecture =
      images === undefined
        ? undefined
        : { input_modalities: images ? ["text", "image"] : ["text"] };
    return {
      object: "list",
      data: [{ id, object: "model", context_length: contextTokens, architecture }],
    };
  },
  read: (body) => ({ ...body, messages: body.messages.map(readMessage) }),
  findViolation: ({ tools = [] }) =>
    findFault(
      OPENAI,
      tools.map((tool) => tool.function),
    ),
  noImages: { status: 404, message: "No endpoints found that support image input" },
  errorBody: (_status, error) => ({ error }),

  async *stream({ reasoning, calls = [], chunks, usage, finishReason }, text) {
    if (!chunks) yield event(chunk({ role: "assistant", content: "" }));
    if (reasoning) yield event(chunk({ reasoning_content: reasoning }));
    for await (const content of text) yield event(chunk({ content }));
    for (const [index, call] of calls.entries()) {
      const { id = `call_${index}`, name } = call;
      const opening = {
        index,
        id: id ?? undefined,
        type: "function",
        function: { name, arguments: "" },
      };
      yield event(chunk({ tool_calls: [opening] }));
      for (const part of halves(call))
        yield event(chunk({ tool_calls: [{ index, function: { arguments: part } }] }));
    }
    if (finishReason === null) return;
    const counts = usage ? [{ choices: [], usage: toUsage(usage) }] : [];
    yield* (
      chunks ?? [chunk({}, finishReason ?? (calls.length > 0 ? "tool_calls" : "stop")), ...counts]
    ).map(event);
    yield "data: [DONE]\n\n";
  },
};
