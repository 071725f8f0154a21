/** OpenAI's chat completions, as the many compatible endpoints speak them. */
import OpenAI from "openai";
import type {
  ChatCompletionCreateParamsStreaming as Body,
  ChatCompletionMessageParam as Message,
} from "openai/resources/chat/completions";
import { z } from "zod";
import { isJsonObject, type Json, JsonObject, parseJson } from "../../core/json.ts";
import type { ModelConnection } from "../../core/models.ts";
import type { TokenCounts } from "../../core/usage.ts";
import { createAdjuster, NOT_TAKEN } from "./adjust.ts";
import { forGemini } from "./dialects.ts";
import { fetchJson, keyHeader, type Outgoing } from "./exchange.ts";
import { providerError, wrongAddress } from "./faults.ts";
import { DONE, loose, readEvents, readMessage, TokenCount } from "./framing.ts";
import type { ModelRequest, Protocol, Reply } from "./model.ts";
import { type CallDraft, createReplyWriter, type ReplyWriter } from "./reply.ts";
import { type WireEntry, type WireReply, wireHistory } from "./wire-history.ts";

export const openai: Protocol = {
  reply: (model, request) =>
    adjusting(model, (quirks) => {
      const body = toBody(model, request, quirks);
      return readReply(
        model,
        request,
        through(model, (client) => client.chat.completions.create(body).asResponse()),
      );
    }),
  describe,
};

function through(model: ModelConnection, send: (client: OpenAI) => Promise<unknown>): Outgoing {
  return {
    headers: keyHeader(model),
    send: (transport) =>
      send(new OpenAI({ ...transport, apiKey: "unused", maxRetries: 0, logLevel: "off" })),
  };
}

// The request

type Quirk =
  | "noStreamOptions"
  | "maxCompletionTokens"
  | "needsReasoning"
  | "noReasoning"
  | "needsSignature"
  | "geminiSchemas";
type Quirks = ReadonlySet<Quirk>;

const adjusting = createAdjuster<Quirk>([
  ["noStreamOptions", /stream_options|include_usage/],
  ["maxCompletionTokens", /max_tokens/, NOT_TAKEN],
  ["needsReasoning", /reasoning_content/, /missing|required|must be passed/i],
  ["noReasoning", /reasoning_content/, NOT_TAKEN],
  ["needsSignature", /thought.?signature/i, /missing|required/i],
  ["geminiSchemas", /function_?declaration/i],
]);

/** Google's word for a call that Gemini did not make. */
const UNSIGNED = { google: { thought_signature: "skip_thought_signature_validator" } };

function toBody(
  model: ModelConnection,
  { instructions, history, tools }: ModelRequest,
  quirks: Quirks,
): Body {
  // The old name comes first: providers that lack it say so, while those that lack the new one ignore it.
  const limit = quirks.has("maxCompletionTokens") ? "max_completion_tokens" : "max_tokens";
  return {
    model: model.model,
    stream: true,
    ...(!quirks.has("noStreamOptions") && { stream_options: { include_usage: true } }),
    [limit]: model.maxOutputTokens,
    // Some providers refuse an empty list.
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, inputSchema }) => ({
        type: "function",
        function: {
          name,
          description,
          parameters: quirks.has("geminiSchemas") ? forGemini(inputSchema) : inputSchema,
        },
      })),
    }),
    messages: [
      { role: "system", content: instructions },
      ...wireHistory(model, history).flatMap((entry) =>
        entry.role === "user" ? fromUser(entry) : fromReply(entry, quirks),
      ),
    ],
  };
}

function fromUser({ text, images }: WireEntry & { role: "user" }): Message {
  if (images.length === 0) return { role: "user", content: text };
  const parts = images.map(({ mediaType, base64 }) => ({
    type: "image_url" as const,
    image_url: { url: `data:${mediaType};base64,${base64}` },
  }));
  return { role: "user", content: text ? [{ type: "text", text }, ...parts] : parts };
}

function fromReply({ text, calls, opaque }: WireReply, quirks: Quirks): Message[] {
  const { reasoning_content, ...fields } = isJsonObject(opaque.message) ? opaque.message : {};
  // A space, since some that demand reasoning take an empty string for none.
  const reasoning = quirks.has("needsReasoning") ? reasoning_content || " " : reasoning_content;
  const extras = Array.isArray(opaque.extras) ? opaque.extras : [];
  const toolCalls = calls.map(({ id, tool, input }, position) => {
    const extra =
      extras[position] ?? (position === 0 && quirks.has("needsSignature") ? UNSIGNED : null);
    return {
      id,
      type: "function" as const,
      function: { name: tool, arguments: JSON.stringify(input) },
      ...(extra !== null && { extra_content: extra }),
    };
  });
  return [
    {
      role: "assistant",
      content: text || null,
      ...(calls.length > 0 && { tool_calls: toolCalls }),
      ...(!quirks.has("noReasoning") && { reasoning_content: reasoning }),
      ...fields,
    },
    ...calls.map(
      ({ id, result }): Message => ({ role: "tool", tool_call_id: id, content: result }),
    ),
  ];
}

// The reply. What is said or called must be readable; every other field may be odd.

const text = z.string().nullish();
const looseText = loose(z.string());
const label = loose(z.union([z.string(), z.number()]).transform(String));

const Called = z.object({ name: text, arguments: z.custom<Json>().optional() });
const Fragment = z.object({
  index: label,
  id: label,
  function: Called.nullish(),
  extra_content: loose(JsonObject),
});

const Part = z.object({
  text: looseText,
  refusal: looseText,
  thinking: loose(
    z.union([
      z.string(),
      z.array(z.object({ text })).transform((parts) => parts.map((part) => part.text).join("")),
    ]),
  ),
});

const Delta = z.object({
  content: z
    .union([text, z.number().transform(String), z.array(z.union([z.string(), Part])), Part])
    .optional(),
  refusal: looseText,
  reasoning: looseText,
  reasoning_content: looseText,
  reasoning_details: loose(z.array(JsonObject)),
  extra_content: loose(JsonObject),
  tool_calls: z.union([z.array(Fragment.nullable()), Fragment]).nullish(),
  function_call: Called.nullish(),
});

const Usage = z.object({
  prompt_tokens: TokenCount,
  completion_tokens: TokenCount,
  total_tokens: TokenCount,
  prompt_cache_hit_tokens: TokenCount,
  cached_tokens: TokenCount,
  prompt_tokens_details: loose(
    z.object({ cached_tokens: TokenCount, cache_write_tokens: TokenCount }),
  ),
});

const Choice = z.object({
  delta: Delta.nullish(),
  message: Delta.nullish(),
  finish_reason: looseText,
  usage: loose(Usage),
  error: loose(JsonObject),
});

const Chunk = z.object({
  choices: z.array(Choice.nullable()).nullish(),
  usage: loose(Usage),
  x_groq: loose(z.object({ usage: loose(Usage), error: looseText })),
});

type Draft = CallDraft & { index: string | undefined; id: string; extra: Json; echo: boolean };
type Kept = {
  reasoning_content?: string;
  reasoning_details?: JsonObject[];
  extra_content?: JsonObject;
};

async function readReply(
  model: ModelConnection,
  request: ModelRequest,
  outgoing: Outgoing,
): Promise<Reply> {
  const writer = createReplyWriter(model, request);
  const drafts: Draft[] = [];
  const kept: Kept = {};
  let usage: Partial<TokenCounts> = {};
  let reason: string | undefined;
  let hadDeltas = false;

  for await (const event of readEvents(model, request, outgoing)) {
    if (event === DONE || event.whole) reason ??= "stop";
    if (event === DONE) break;
    if (event.message === null) continue;
    const chunk = readMessage(model, request, Chunk, event.message);
    const choice = chunk.choices?.[0];
    const error = choice?.error ?? chunk.x_groq?.error;
    if (error) throw providerError(model, request, { body: error });
    if (event.whole && !chunk.choices) throw wrongAddress(model);
    const counted = [chunk.usage, chunk.x_groq?.usage, choice?.usage].find(
      (each) => each?.prompt_tokens,
    );
    if (counted) usage = countsOf(counted);
    reason = choice?.finish_reason || reason;

    // `message` stands in for `delta`, unless it only repeats what the deltas said.
    hadDeltas ||= Object.values(choice?.delta ?? {})
      .flat()
      .some(Boolean);
    const delta = hadDeltas ? choice?.delta : (choice?.message ?? choice?.delta);
    if (!delta) continue;
    addWords(writer, kept, delta);
    const fragments = [delta.tool_calls ?? []].flat();
    if (fragments.length === 0 && (delta.function_call?.name || delta.function_call?.arguments))
      fragments.push({
        function: delta.function_call,
        index: undefined,
        id: undefined,
        extra_content: undefined,
      });
    for (const [position, fragment] of fragments.entries()) {
      if (fragment)
        addFragment(writer, drafts, event.whole ? { ...fragment, index: `${position}` } : fragment);
    }
  }

  // Some providers close a call by repeating its id and name with no arguments.
  const calls = drafts.filter(
    (draft) => draft.arguments !== "" || (draft.tool !== "" && !draft.echo),
  );
  const extras = calls.map(({ extra }) => extra);
  const hasOpaque = Object.keys(kept).length > 0 || extras.some(Boolean);
  return writer.finish({
    calls,
    usage,
    ending: endingOf(reason),
    opaque: hasOpaque ? { message: kept, extras } : undefined,
  });
}

function endingOf(reason: string | undefined): Reply["ending"] | undefined {
  if (reason === undefined || /error|abort|insufficient|malformed/i.test(reason)) return undefined;
  if (/length|max_tokens|context/i.test(reason)) return "length";
  return /filter|safety|sensitive|refusal|recitation|prohibited/i.test(reason)
    ? "filtered"
    : "complete";
}

function countsOf(usage: z.infer<typeof Usage>): Partial<TokenCounts> {
  const {
    prompt_tokens = 0,
    completion_tokens = 0,
    total_tokens = 0,
    prompt_tokens_details: details,
  } = usage;
  return {
    inputTokens: prompt_tokens,
    outputTokens: completion_tokens,
    cacheReadTokens: details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens,
    cacheWriteTokens: details?.cache_write_tokens,
    // xAI and Gemini count reasoning in the total alone.
    extraOutputTokens: Math.max(0, total_tokens - prompt_tokens - completion_tokens),
  };
}

function addWords(writer: ReplyWriter, kept: Kept, delta: z.infer<typeof Delta>): void {
  const { reasoning_content, reasoning_details = [], extra_content } = delta;
  // The same reasoning often comes under two of these names.
  const detailed = reasoning_details
    .map(({ text, summary }) => looseText.parse(text ?? summary))
    .join("");
  writer.reasoning(reasoning_content || delta.reasoning || detailed);
  if (reasoning_content !== undefined)
    kept.reasoning_content = (kept.reasoning_content ?? "") + reasoning_content;
  if (extra_content) kept.extra_content = extra_content;
  for (const detail of reasoning_details) {
    kept.reasoning_details ??= [];
    if (mergeDetail(kept.reasoning_details, detail) === "new") writer.count(JSON.stringify(detail));
  }
  for (const part of [delta.content ?? []].flat()) {
    if (typeof part !== "string") writer.reasoning(part.thinking);
    writer.text(typeof part === "string" ? part : (part.text ?? part.refusal));
  }
  writer.text(delta.refusal);
}

/** OpenRouter streams each block of reasoning in pieces, and wants it back whole. A signature ends a block. */
function mergeDetail(details: JsonObject[], piece: JsonObject): "new" | "merged" {
  const last = details.at(-1);
  const isAnother =
    last?.type !== piece.type || last?.index !== piece.index || (last?.signature && piece.text);
  if (!last || isAnother || piece.type === "reasoning.encrypted") {
    details.push({ ...piece });
    return "new";
  }
  for (const [key, value] of Object.entries(piece)) {
    const before = last[key];
    const joins =
      (key === "text" || key === "summary") &&
      typeof value === "string" &&
      typeof before === "string";
    last[key] = joins ? before + value : value || (before ?? value);
  }
  return "merged";
}

/**
 * Adds to the call that a fragment continues, or starts one. Neither `index` nor `id` can be trusted
 * alone: each may be missing, and each may be the same for every call.
 */
function addFragment(
  writer: ReplyWriter,
  drafts: Draft[],
  fragment: z.infer<typeof Fragment>,
): void {
  const { index, id = "" } = fragment;
  const name = fragment.function?.name ?? "";
  const given = fragment.function?.arguments ?? "";
  const inPlace = drafts.filter((each) => index === undefined || each.index === index);
  const match =
    inPlace.findLast((each) => id === "" || each.id === "" || each.id === id) ??
    // Some give every fragment an id of its own, but a call cannot start without a name.
    (name === "" && index !== undefined ? inPlace.findLast((each) => !isWhole(each)) : undefined);
  let draft = match;
  if (!draft || (name && draft.tool && (name !== draft.tool || isWhole(draft)))) {
    writer.countCall();
    draft = { index, id, tool: "", arguments: "", extra: null, echo: name === match?.tool };
    drafts.push(draft);
  }
  draft.tool ||= writer.count(name);
  draft.arguments += writer.count(typeof given === "string" ? given : JSON.stringify(given));
  draft.extra = fragment.extra_content ?? draft.extra;
}

function isWhole(draft: Draft): boolean {
  return draft.arguments.trimEnd().endsWith("}") && parseJson(draft.arguments) !== undefined;
}

// The metadata

const size = loose(z.number().positive());
const names = loose(z.array(z.string()));

const Listed = z.object({
  id: z.string(),
  aliases: names,
  max_model_len: size, // vLLM
  context_length: size, // OpenRouter
  context_window: size, // Groq
  max_context_length: size, // Mistral
  meta: loose(z.object({ n_ctx: size })), // llama.cpp, whose n_ctx_train is not what it serves
  architecture: loose(z.object({ input_modalities: names })),
  input_modalities: names,
  capabilities: loose(z.union([z.array(z.string()), z.object({ vision: loose(z.boolean()) })])),
});
const List = z.array(loose(Listed));
const Listing = z.union([List, z.object({ data: List }).transform(({ data }) => data)]).catch([]);

/** It gives no output limit: a listed one can fill the whole window, and would be sent with every request. */
async function describe(
  model: ModelConnection,
  signal: AbortSignal,
): ReturnType<Protocol["describe"]> {
  const listing = Listing.parse(
    await fetchJson(
      model,
      signal,
      through(model, (client) => client.models.list().asResponse()),
    ),
  );
  const found =
    listing.find((each) => each?.id === model.model) ??
    // OpenRouter takes a suffix such as `:nitro`, which changes only the routing.
    listing.find(
      (each) => each?.aliases?.includes(model.model) || model.model.startsWith(`${each?.id}:`),
    );
  if (!found) return {};
  const { capabilities } = found;
  const modalities = found.architecture?.input_modalities ?? found.input_modalities;
  const sees = Array.isArray(capabilities)
    ? capabilities.some((each) => /^(vision|multimodal)$/.test(each))
    : capabilities?.vision;
  return {
    contextTokens:
      found.max_model_len ??
      found.context_length ??
      found.context_window ??
      found.max_context_length ??
      found.meta?.n_ctx,
    images: modalities?.includes("image") ?? sees,
  };
}
