/** Anthropic's Messages API. */
import Anthropic from "@anthropic-ai/sdk";
import type {
  ContentBlockParam as Block,
  MessageCreateParamsStreaming as Body,
  MessageParam as Message,
  ThinkingConfigParam as Thinking,
} from "@anthropic-ai/sdk/resources/messages";
import { z } from "zod";
import { JsonObject } from "../../core/json.ts";
import type { ModelConnection } from "../../core/models.ts";
import { head } from "../../core/text.ts";
import { createAdjuster, isRefusal, NOT_TAKEN } from "./adjust.ts";
import { forAnthropic } from "./dialects.ts";
import { fetchJson, keyHeader, type Outgoing } from "./exchange.ts";
import { unreadable, wrongAddress } from "./faults.ts";
import { DONE, loose, readEvents, readMessage, TokenCount } from "./framing.ts";
import { ModelError, type ModelRequest, type Protocol, type Reply } from "./model.ts";
import { type CallDraft, createReplyWriter } from "./reply.ts";
import { type WireEntry, type WireReply, wireHistory } from "./wire-history.ts";

/** The version that the SDK's types describe. */
const VERSION = "2026-10-21";
/** Every current model allows this much. */
const DEFAULT_MAX_TOKENS = 32_000;
const MIN_THINKING_BUDGET = 1024;

type Quirk = "thinkingBudget" | "noThinking" | "alwaysThinks";
type Quirks = ReadonlySet<Quirk>;

const adjusting = createAdjuster<Quirk>([
  ["alwaysThinks", /thinking/, /disabled/, NOT_TAKEN],
  ["thinkingBudget", /adaptive/, NOT_TAKEN],
  ["noThinking", /thinking/, NOT_TAKEN],
]);

export const anthropic: Protocol = {
  reply: (model, request) =>
    adjusting(model, async (quirks) => {
      const entries = wireHistory(model, request.history);
      // Thinking is bound to all that came before it, so a summary or new instructions void it. The reply
      // that then goes without is marked `afresh`, and later requests leave out the same blocks.
      const ask = (from: number, afresh: boolean): Promise<Reply> => {
        const valid = entries.map((entry, at) => (at < from ? { ...entry, opaque: {} } : entry));
        const body = toBody(model, request, valid, quirks);
        return readReply(
          model,
          request,
          through(model, (client) => client.messages.create(body).asResponse()),
          afresh,
        );
      };
      return ask(
        entries.findLastIndex((entry) => entry.role === "assistant" && entry.opaque.afresh),
        false,
      ).catch((error: unknown) => {
        const hadThinking = entries.some(
          (entry) => entry.role === "assistant" && entry.opaque.blocks,
        );
        if (!hadThinking || !isRefusal(error, /thinking/, /signature|modified|block/)) throw error;
        return ask(entries.length, true);
      });
    }),
  describe,
};

function through(model: ModelConnection, send: (client: Anthropic) => Promise<unknown>): Outgoing {
  return {
    headers: { "anthropic-version": VERSION, ...keyHeader(model) },
    // Without a key, the SDK would look for one in the environment and in files.
    send: (transport) =>
      send(
        new Anthropic({
          ...transport,
          apiKey: "unused",
          maxRetries: 0,
          logLevel: "off",
          openTelemetry: false,
        }),
      ),
  };
}

// The request

/** A reply's blocks in order: thinking as it came, and the places of its text and calls. */
const Layout = z.array(
  z.discriminatedUnion("type", [
    z.object({ type: z.literal("thinking"), thinking: z.string(), signature: z.string() }),
    z.object({ type: z.literal("redacted_thinking"), data: z.string() }),
    z.object({ type: z.literal("text"), from: z.number() }),
    z.object({ type: z.literal("tool_use") }),
  ]),
);
type Layout = z.infer<typeof Layout>;

function isThinking(block: { type: string } | undefined): boolean {
  return block?.type === "thinking" || block?.type === "redacted_thinking";
}

function toBody(
  model: ModelConnection,
  { instructions, tools }: ModelRequest,
  entries: WireEntry[],
  quirks: Quirks,
): Body {
  const maxTokens = model.maxOutputTokens ?? DEFAULT_MAX_TOKENS;
  return {
    model: model.model,
    stream: true,
    max_tokens: maxTokens,
    thinking: thinkingOf(model, maxTokens, entries, quirks),
    // This mark moves to the last block by itself, so no earlier message ever changes.
    cache_control: { type: "ephemeral" },
    ...(tools.length > 0 && {
      tools: tools.map(forAnthropic).map(({ name, description, inputSchema }) => ({
        name,
        description,
        input_schema: { ...inputSchema, type: "object" },
      })),
    }),
    system: [{ type: "text", text: instructions, cache_control: { type: "ephemeral" } }],
    messages: entries.flatMap(toMessages),
  };
}

function thinkingOf(
  { reasoning }: ModelConnection,
  maxTokens: number,
  entries: WireEntry[],
  quirks: Quirks,
): Thinking | undefined {
  if (reasoning === undefined || quirks.has("noThinking")) return undefined;
  if (!reasoning) return quirks.has("alwaysThinks") ? undefined : { type: "disabled" };
  if (!quirks.has("thinkingBudget")) return { type: "adaptive", display: "summarized" };
  // Older models cannot take up thinking in the middle of a turn that began without it.
  const opening = entries[entries.findLastIndex(({ role }) => role === "user") + 1];
  if (opening?.role === "assistant" && !isThinking(toBlocks(opening)[0])) return undefined;
  const budget = Math.floor(Math.min(maxTokens, DEFAULT_MAX_TOKENS) / 2);
  return budget < MIN_THINKING_BUDGET ? undefined : { type: "enabled", budget_tokens: budget };
}

function textBlocks(text: string): Block[] {
  return text.trim() ? [{ type: "text", text }] : [];
}

function toMessages(entry: WireEntry): Message[] {
  if (entry.role === "user") {
    const images = entry.images.map(
      ({ mediaType, base64 }): Block => ({
        type: "image",
        source: { type: "base64", media_type: mediaType, data: base64 },
      }),
    );
    return [{ role: "user", content: [...images, ...textBlocks(entry.text)] }];
  }
  const reply: Message = { role: "assistant", content: toBlocks(entry) };
  const results = entry.calls.map(
    ({ id, result, succeeded }): Block => ({
      type: "tool_result",
      tool_use_id: id,
      content: result,
      ...(!succeeded && { is_error: true }),
    }),
  );
  return results.length > 0 ? [reply, { role: "user", content: results }] : [reply];
}

function toBlocks({ text, calls, opaque }: WireReply): Block[] {
  const layout = Layout.safeParse(opaque.blocks).data ?? [];
  const uses = calls.map(
    ({ id, tool, input }): Block => ({ type: "tool_use", id, name: tool, input }),
  );
  const starts = layout.flatMap((block) =>
    block.type === "text" ? head(text, block.from).length : [],
  );
  const texts = [0, ...starts.slice(1)].map((start, at) => text.slice(start, starts[at + 1]));
  const placed = layout.flatMap((block) => {
    if (block.type === "text") return texts.splice(0, 1).flatMap(textBlocks);
    return block.type === "tool_use" ? uses.splice(0, 1) : block;
  });
  const blocks = [...placed, ...texts.flatMap(textBlocks), ...uses];
  // A message may not end in thinking, as one that met the output limit can.
  return blocks.slice(0, blocks.findLastIndex((block) => !isThinking(block)) + 1);
}

// The reply. Anthropic adds types of events and blocks over time, and asks clients to pass over them.

const text = z.string().nullish();

const Usage = z.object({
  input_tokens: TokenCount,
  output_tokens: TokenCount,
  cache_read_input_tokens: TokenCount,
  cache_creation_input_tokens: TokenCount,
});

/** A block as it starts, or a piece of one. */
const Piece = z.object({
  type: text,
  text,
  thinking: text,
  signature: text,
  data: text,
  name: text,
  input: loose(JsonObject),
  partial_json: text,
  stop_reason: text,
});
type Piece = z.infer<typeof Piece>;

const Whole = z.object({
  content: z.array(Piece).nullish(),
  stop_reason: text,
  usage: loose(Usage),
});

const Event = Whole.extend({
  type: text,
  index: loose(z.number()),
  message: loose(Whole),
  content_block: Piece.nullish(),
  delta: Piece.nullish(),
});

const ENDINGS = new Map<string, Reply["ending"]>([
  ["max_tokens", "length"],
  ["model_context_window_exceeded", "length"],
  // Unfinished too, and carried on in the same way.
  ["pause_turn", "length"],
  ["refusal", "filtered"],
]);

async function readReply(
  model: ModelConnection,
  request: ModelRequest,
  outgoing: Outgoing,
  afresh: boolean,
): Promise<Reply> {
  const writer = createReplyWriter(model, request);
  const layout: Layout = [];
  const calls: (CallDraft & { input: JsonObject })[] = [];
  const open = new Map<number | undefined, (piece: Piece) => void>();
  let usage: Partial<z.infer<typeof Usage>> = {};
  let reason: string | undefined;

  /** Returns what takes the block's later pieces. */
  function start(first: Piece): (piece: Piece) => void {
    writer.count(first.type ?? "");
    let add = (_piece: Piece): void => {};
    if (first.type === "text") {
      layout.push({ type: "text", from: writer.textLength() });
      add = (piece) => writer.text(piece.text);
    } else if (first.type === "thinking") {
      const block = { type: "thinking" as const, thinking: "", signature: "" };
      layout.push(block);
      add = ({ thinking, signature }) => {
        writer.reasoning(thinking);
        block.thinking += thinking ?? "";
        block.signature += writer.count(signature ?? "");
      };
    } else if (first.type === "redacted_thinking") {
      layout.push({ type: "redacted_thinking", data: writer.count(first.data ?? "") });
    } else if (first.type === "tool_use") {
      const call = {
        tool: writer.count(first.name ?? ""),
        arguments: "",
        input: first.input ?? {},
      };
      writer.countCall();
      layout.push({ type: "tool_use" });
      calls.push(call);
      add = (piece) => {
        call.arguments += writer.count(piece.partial_json ?? "");
      };
    }
    add(first);
    return add;
  }

  for await (const item of readEvents(model, request, outgoing)) {
    if (item === DONE) break;
    const event = readMessage(model, request, Event, item.message);
    if (item.whole && !event.content) throw wrongAddress(model);
    if (event.type === "message_stop") break;
    const message = event.message ?? event;
    for (const block of message.content ?? []) start(block);
    if (event.content_block) open.set(event.index, start(event.content_block));
    if (event.type === "content_block_delta") {
      const add = open.get(event.index);
      if (!add || !event.delta) throw unreadable();
      add(event.delta);
    }
    // Each count is cumulative, and a later event may leave out any of them.
    const counted = Object.entries(message.usage ?? {}).filter(([, tokens]) => tokens);
    usage = { ...usage, ...Object.fromEntries(counted) };
    reason = event.delta?.stop_reason ?? message.stop_reason ?? reason;
  }

  if (reason === "schema_enforcement_failed")
    throw new ModelError(
      "passing",
      "The model's reply did not fit a tool's schema. Retry in a while.",
    );
  // Without pieces, a call's input is what its block started with.
  for (const call of calls) {
    if (Object.keys(call.input).length > 0)
      call.arguments ||= writer.count(JSON.stringify(call.input));
  }
  // Thinking that was cut off has no signature, and would be refused.
  const blocks = layout.filter((block) => block.type !== "thinking" || block.signature !== "");
  const {
    input_tokens = 0,
    cache_read_input_tokens: read = 0,
    cache_creation_input_tokens: written = 0,
  } = usage;
  return writer.finish({
    calls,
    ending: reason === undefined ? undefined : (ENDINGS.get(reason) ?? "complete"),
    // Until the end, the count of output is only that of its first tokens.
    usage:
      reason === undefined
        ? {}
        : {
            inputTokens: input_tokens + read + written,
            outputTokens: usage.output_tokens ?? 0,
            cacheReadTokens: read,
            cacheWriteTokens: written,
          },
    opaque: afresh ? { blocks, afresh } : blocks.some(isThinking) ? { blocks } : undefined,
  });
}

// The metadata

const Support = loose(z.object({ supported: z.boolean() }));

const Info = z
  .object({
    max_input_tokens: z.unknown(),
    max_tokens: z.unknown(),
    capabilities: loose(z.object({ image_input: Support, thinking: Support })),
  })
  .partial()
  .catch({});

async function describe(
  model: ModelConnection,
  signal: AbortSignal,
): ReturnType<Protocol["describe"]> {
  const info = Info.parse(
    await fetchJson(
      model,
      signal,
      through(model, (client) => client.models.retrieve(model.model).asResponse()),
    ),
  );
  return {
    contextTokens: info.max_input_tokens,
    maxOutputTokens: info.max_tokens,
    images: info.capabilities?.image_input?.supported,
    reasoning: info.capabilities?.thinking?.supported,
  };
}
