import { z } from "zod";
import { describeIssues } from "../../../core/errors.ts";
import { findFault, OLLAMA } from "./schemas.ts";
import type { StandIn } from "./stand-in.ts";

const Call = z.strictObject({
  id: z.string().optional(),
  function: z.strictObject({ name: z.string(), arguments: z.record(z.string(), z.unknown()) }),
});

/** Stricter than Ollama, which ignores unknown fields, and drops messages silently without the last two here. */
const Body = z.strictObject({
  model: z.string(),
  stream: z.boolean().optional(),
  think: z.boolean().optional(),
  tools: z
    .array(
      z.object({ type: z.literal("function"), function: z.object({ parameters: z.object({}) }) }),
    )
    .optional(),
  messages: z.array(
    z.discriminatedUnion("role", [
      z.strictObject({
        role: z.enum(["system", "user"]),
        content: z.string(),
        images: z.array(z.base64()).optional(),
      }),
      z.strictObject({
        role: z.literal("assistant"),
        content: z.string(),
        thinking: z.string().optional(),
        tool_calls: z.array(Call).optional(),
      }),
      z.strictObject({
        role: z.literal("tool"),
        content: z.string(),
        tool_name: z.string(),
        tool_call_id: z.string(),
      }),
    ]),
  ),
  truncate: z.literal(false),
  options: z.strictObject({ num_ctx: z.int().positive(), num_predict: z.int().optional() }),
});

const line = (data: object) => `${JSON.stringify(data)}\n`;
const part = (fields: object) => ({
  message: { role: "assistant", content: "", ...fields },
  done: false,
});

function readMessage({ tool_calls, ...message }) {
  const calls = tool_calls?.map(({ id, function: called }) => ({
    id,
    function: { name: called.name, arguments: JSON.stringify(called.arguments) },
  }));
  return { ...message, ...(calls && { tool_calls: calls }) };
}

export const ollama: StandIn = {
  base: "",
  replyRoute: "POST /api/chat",
  contentType: "application/x-ndjson",
  metadataRoute: () => "POST /api/show",
  describe: (_model, { contextTokens, images, reasoning }) => ({
    model_info: { "general.architecture": "qwen3", "qwen3.context_length": contextTokens },
    // Older servers list no capabilities.
    ...((images ?? reasoning) !== undefined && {
      capabilities: ["completion", "tools", images && "vision", reasoning && "thinking"].filter(
        Boolean,
      ),
    }),
  }),
  read: (body) => ({ stream: true, ...body, messages: body.messages.map(readMessage) }),
  findViolation(body) {
    const { error } = Body.safeParse(body);
    return error
      ? describeIssues(error)
      : findFault(
          OLLAMA,
          (body.tools ?? []).map((tool) => tool.function),
        );
  },
  findRefusal: ({ think, model }, { reasoning }) =>
    think && reasoning === false ? `"${model}" does not support thinking` : undefined,
  noImages: { status: 500, message: "this model is missing data required for image input" },
  errorBody: (_status, { message, code }) => ({ error: message ?? code ?? "" }),

  async *stream({ reasoning, calls = [], chunks, usage, finishReason }, text) {
    if (reasoning) yield line(part({ thinking: reasoning }));
    for await (const content of text) yield line(part({ content }));
    for (const [index, { id = `call_${index}`, name, arguments: given }] of calls.entries())
      yield line(
        part({
          tool_calls: [{ id: id ?? undefined, function: { index, name, arguments: given } }],
        }),
      );
    if (finishReason === null) return;
    const counts = { prompt_eval_count: usage?.inputTokens, eval_count: usage?.outputTokens };
    yield* (
      chunks ?? [
        {
          ...part({}),
          done: true,
          done_reason: finishReason === "length" ? "length" : "stop",
          ...counts,
        },
      ]
    ).map(line);
  },
};
