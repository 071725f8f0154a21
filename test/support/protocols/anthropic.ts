import { hash } from "node:crypto";
import { z } from "zod";
import { describeIssues } from "../../../core/errors.ts";
import { ANTHROPIC, findFault } from "./schemas.ts";
import { halves, type StandIn } from "./stand-in.ts";

const cache_control = z.strictObject({ type: z.literal("ephemeral") }).optional();
const id = z.string().regex(/^[\w-]+$/);
const Text = z.strictObject({
  type: z.literal("text"),
  text: z.string().regex(/\S/),
  cache_control,
});

const FromUser = z.discriminatedUnion("type", [
  Text,
  z.strictObject({
    type: z.literal("image"),
    source: z.strictObject({
      type: z.literal("base64"),
      media_type: z.string().regex(/^image\/(png|jpeg|gif|webp)$/),
      data: z.base64(),
    }),
  }),
  z.strictObject({
    type: z.literal("tool_result"),
    tool_use_id: id,
    content: z.string(),
    is_error: z.boolean().optional(),
  }),
]);

const FromAssistant = z.discriminatedUnion("type", [
  Text,
  z.strictObject({
    type: z.literal("thinking"),
    thinking: z.string(),
    signature: z.string().min(1),
  }),
  z.strictObject({ type: z.literal("redacted_thinking"), data: z.string() }),
  z.strictObject({
    type: z.literal("tool_use"),
    id,
    name: z.string(),
    input: z.record(z.string(), z.unknown()),
  }),
]);

/** Unknown fields are refused, the sampling fields among them. */
const Body = z.strictObject({
  model: z.string(),
  stream: z.boolean(),
  max_tokens: z.int().min(1),
  cache_control,
  thinking: z
    .discriminatedUnion("type", [
      z.strictObject({ type: z.literal("disabled") }),
      z.strictObject({ type: z.literal("adaptive"), display: z.literal("summarized").optional() }),
      z.strictObject({ type: z.literal("enabled"), budget_tokens: z.int().min(1024) }),
    ])
    .optional(),
  system: z.array(Text).optional(),
  tools: z
    .array(
      z.strictObject({
        name: z.string(),
        description: z.string(),
        input_schema: z.object({ type: z.literal("object") }),
      }),
    )
    .optional(),
  messages: z.array(
    z.discriminatedUnion("role", [
      z.strictObject({ role: z.literal("user"), content: z.array(FromUser).min(1) }),
      z.strictObject({ role: z.literal("assistant"), content: z.array(FromAssistant).min(1) }),
    ]),
  ),
});

const ERROR_TYPES = {
  400: "invalid_request_error",
  401: "authentication_error",
  403: "permission_error",
  404: "not_found_error",
  429: "rate_limit_error",
};
const STOP_REASONS = {
  stop: "end_turn",
  tool_calls: "tool_use",
  length: "max_tokens",
  content_filter: "refusal",
};

const event = (data: { type?: string }) => `event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`;

/** A signature covers its thinking and everything before the message at `position`. */
function sign({ system, tools, messages }, position: number, thinking: string): string {
  return `signed-${hash("sha256", JSON.stringify([system, tools, messages.slice(0, position), thinking]))}`;
}

function readMessage({ role, content }) {
  const all = (type: string) => content.filter((block) => block.type === type);
  const results = all("tool_result").map((block) => ({
    role: "tool",
    tool_call_id: block.tool_use_id,
    content: block.content,
  }));
  if (results.length > 0 && results.length === content.length) return results;
  const images = all("image").map(({ source }) => source.data);
  const calls = all("tool_use").map(({ id, name, input }) => ({
    id,
    function: { name, arguments: JSON.stringify(input) },
  }));
  const text = all("text").map((block) => block.text);
  return [
    ...results,
    {
      role,
      content: text.join(""),
      ...(images.length > 0 && { images }),
      ...(calls.length > 0 && { tool_calls: calls }),
    },
  ];
}

export const anthropic: StandIn = {
  base: "",
  replyRoute: "POST /v1/messages",
  contentType: "text/event-stream",
  metadataRoute: (model) => `GET /v1/models/${model}`,
  describe: (model, { contextTokens, maxOutputTokens, images, reasoning }) => ({
    type: "model",
    id: model,
    max_input_tokens: contextTokens ?? null,
    max_tokens: maxOutputTokens ?? null,
    capabilities: { image_input: { supported: images }, thinking: { supported: reasoning } },
  }),
  read: ({ system = [], messages, tools, ...body }) => ({
    ...body,
    tools: tools?.map(({ name, description, input_schema }) => ({
      function: { name, description, parameters: input_schema },
    })),
    messages: [{ role: "system", content: system }, ...messages].flatMap(readMessage),
  }),
  findViolation(body, headers) {
    if (headers["anthropic-version"] !== "2026-10-21")
      return "anthropic-version: header is required";
    const { error } = Body.safeParse(body);
    if (error) return describeIssues(error);
    const { messages, thinking, max_tokens, tools = [] } = body;
    const fault = findFault(
      ANTHROPIC,
      tools.map(({ name, input_schema }) => ({ name, parameters: input_schema })),
    );
    if (fault) return fault;
    if (thinking?.budget_tokens >= max_tokens) return "max_tokens must be greater than the budget";
    if (messages.some(({ content }) => content.at(-1).type.endsWith("thinking")))
      return "a message ends in thought";
    const question = messages.findLastIndex(
      ({ role, content }) => role === "user" && content[0].type !== "tool_result",
    );
    const opening = messages[question + 1]?.content[0].type;
    if (thinking?.type === "enabled" && opening?.endsWith("thinking") === false)
      return "the turn began without thought";
    return messages[0]?.role === "user" ? undefined : "the first message is not the user's";
  },
  findRefusal(body, { reasoning }) {
    if (reasoning === false && body.thinking && body.thinking.type !== "disabled")
      return `${body.thinking.type} thinking is not supported on this model`;
    // Other signatures are a test's own, from scripted chunks.
    const stale = body.messages.findIndex(({ content }, position) =>
      content.some(
        ({ signature, thinking }) =>
          signature?.startsWith("signed-") && signature !== sign(body, position, thinking),
      ),
    );
    return stale < 0
      ? undefined
      : `messages.${stale}.content.0: Invalid \`signature\` in \`thinking\` block`;
  },
  noImages: { status: 400, message: "Could not process image" },
  errorBody: (status, { message = "", code }) => ({
    type: "error",
    error: {
      type: ERROR_TYPES[status] ?? "api_error",
      message,
      ...(code && { details: { error_code: code } }),
    },
  }),

  async *stream({ reasoning, calls = [], chunks, usage, finishReason }, text, body) {
    let index = -1;
    const stop = () => (index < 0 ? "" : event({ type: "content_block_stop", index }));
    const start = (content_block: object) =>
      stop() + event({ type: "content_block_start", index: ++index, content_block });
    const add = (delta: object) => event({ type: "content_block_delta", index, delta });
    const { inputTokens = 0, cacheReadTokens = 0, cacheWriteTokens = 0 } = usage ?? {};
    const input = usage && {
      input_tokens: inputTokens - cacheReadTokens - cacheWriteTokens,
      cache_read_input_tokens: cacheReadTokens,
      cache_creation_input_tokens: cacheWriteTokens,
      output_tokens: 1,
    };
    yield event({
      type: "message_start",
      message: { content: [], stop_reason: null, usage: input },
    });
    yield event({ type: "ping" });
    if (reasoning) {
      yield start({ type: "thinking", thinking: "", signature: "" });
      yield add({ type: "thinking_delta", thinking: reasoning });
      yield add({
        type: "signature_delta",
        signature: sign(body, body.messages.length, reasoning),
      });
    }
    let pieces = 0;
    for await (const piece of text) {
      if (pieces++ === 0) yield start({ type: "text", text: "" });
      yield add({ type: "text_delta", text: piece });
    }
    for (const call of calls) {
      yield start({
        type: "tool_use",
        id: call.id ?? `toolu_${index + 1}`,
        name: call.name,
        input: {},
      });
      for (const partial_json of halves(call))
        yield add({ type: "input_json_delta", partial_json });
    }
    if (finishReason === null) return;
    yield stop();
    const reason = finishReason ?? (calls.length > 0 ? "tool_calls" : "stop");
    const delta = { stop_reason: STOP_REASONS[reason] ?? reason };
    yield* (
      chunks ?? [
        { type: "message_delta", delta, usage: usage && { output_tokens: usage.outputTokens } },
        { type: "message_stop" },
      ]
    ).map(event);
  },
};
