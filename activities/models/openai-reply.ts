import { z } from "zod";
import type { Usage } from "../../core/events.ts";
import { type Json, JsonObject, parseJson } from "../../core/json.ts";
import type { ModelConnection } from "../../core/models.ts";
import { providerError } from "./faults.ts";
import { ModelError, type ModelRequest, type Reply } from "./model.ts";
import { providerOf } from "./openai-request.ts";

const MAX_REPLY_LENGTH = 4_000_000;
const MAX_CALLS = 100;

const text = z.string().nullish();
const tokens = z.number().int().min(0).max(1e9).catch(0);

const Fragment = z.object({
  index: z.number().nullish(),
  id: text,
  function: z.object({ name: text, arguments: z.union([text, JsonObject]).optional() }).nullish(),
  extra_content: JsonObject.nullish(),
});

const Part = z.object({ text, thinking: z.union([text, z.array(z.object({ text }))]).optional() });

const ChoiceDelta = z.object({
  content: z.union([text, z.array(Part)]).optional(),
  refusal: text,
  reasoning: text,
  reasoning_content: text,
  reasoning_details: z.array(JsonObject).nullish(),
  tool_calls: z.array(Fragment).nullish(),
});

const Chunk = z.object({
  error: z.custom<Json>().optional(),
  usage: z.object({ prompt_tokens: tokens, completion_tokens: tokens }).nullish(),
  choices: z.array(z.object({ delta: ChoiceDelta.nullish(), finish_reason: text })).nullish(),
});

type Draft = {
  index: number | undefined;
  id: string;
  tool: string;
  arguments: string;
  extra: Json;
  echo: boolean;
};

export type Assembler = {
  /** Takes one event's data. */
  add(data: string): "more" | "done";
  finish(): Reply;
};

export function createAssembler(model: ModelConnection, onText: ModelRequest["onText"]): Assembler {
  const drafts: Draft[] = [];
  const details: JsonObject[] = [];
  let reasoningContent: string | undefined;
  let usage: Usage = { inputTokens: 0, outputTokens: 0 };
  let finishReason: string | undefined;
  let length = 0;

  function count(piece: string): string {
    length += piece.length;
    if (length <= MAX_REPLY_LENGTH && drafts.length <= MAX_CALLS) return piece;
    throw new ModelError(
      "lasting",
      `The model's reply passed Rove's limit of four million characters or ${MAX_CALLS} calls.`,
    );
  }

  function say(part: "text" | "reasoning", piece: string | null | undefined): void {
    if (piece) onText(part, count(piece));
  }

  function addDelta(delta: z.infer<typeof ChoiceDelta>): void {
    say("reasoning", delta.reasoning_content || delta.reasoning);
    if (delta.reasoning_content != null)
      reasoningContent = (reasoningContent ?? "") + delta.reasoning_content;
    for (const detail of delta.reasoning_details ?? []) mergeDetail(details, detail);
    for (const part of Array.isArray(delta.content) ? delta.content : [{ text: delta.content }]) {
      const { thinking } = part;
      say(
        "reasoning",
        Array.isArray(thinking) ? thinking.map((each) => each.text).join("") : thinking,
      );
      say("text", part.text);
    }
    say("text", delta.refusal);
    for (const fragment of delta.tool_calls ?? []) {
      const draft = draftFor(drafts, fragment);
      const given = fragment.function?.arguments ?? "";
      draft.tool ||= fragment.function?.name ?? "";
      draft.arguments += count(typeof given === "string" ? given : JSON.stringify(given));
      draft.extra = fragment.extra_content ?? draft.extra;
    }
  }

  return {
    add(data) {
      if (data.trim() === "[DONE]") {
        finishReason ??= "stop";
        return "done";
      }
      const { data: chunk } = Chunk.safeParse(parseJson(data));
      if (!chunk)
        throw new ModelError(
          "passing",
          "The model's provider sent a reply that Rove could not read. Retry in a while.",
        );
      if (chunk.error) throw providerError(model, { body: chunk.error });
      if (chunk.usage)
        usage = {
          inputTokens: chunk.usage.prompt_tokens,
          outputTokens: chunk.usage.completion_tokens,
        };
      const [choice] = chunk.choices ?? [];
      if (choice?.delta) addDelta(choice.delta);
      finishReason = choice?.finish_reason || finishReason;
      return "more";
    },

    finish() {
      const broken = finishReason === undefined || finishReason === "error";
      if (broken && drafts.length === 0) {
        throw new ModelError(
          "passing",
          "The model's reply broke off or fell silent before its end. Retry in a while.",
        );
      }
      // Some providers close a call by repeating its id and name with no arguments.
      const made = drafts.filter(({ echo, arguments: given }) => !echo || given !== "");
      const ending =
        finishReason === "length"
          ? "length"
          : finishReason === "content_filter"
            ? "filtered"
            : "complete";
      const calls = made.map((draft) => ({
        tool: draft.tool,
        arguments: draft.arguments,
        cutOff: broken || (ending !== "complete" && parseJson(draft.arguments) === undefined),
      }));
      const message = {
        ...(reasoningContent !== undefined && { reasoning_content: reasoningContent }),
        ...(details.length > 0 && { reasoning_details: details }),
      };
      // Providers need their reasoning back only on replies that made calls.
      const data = { message, extras: made.map(({ extra }) => extra) };
      return {
        calls,
        usage,
        ending,
        ...(calls.length > 0 && { opaque: { provider: providerOf(model), data } }),
      };
    },
  };
}

/**
 * Finds the call that a fragment continues, or starts one. Neither `index` nor `id` can be trusted
 * alone: each may be missing, and each may be the same for every call.
 */
function draftFor(drafts: Draft[], fragment: z.infer<typeof Fragment>): Draft {
  const index = fragment.index ?? undefined;
  const id = fragment.id ?? "";
  const match = drafts.findLast(
    (draft) =>
      (index === undefined || draft.index === index) &&
      (id === "" || draft.id === "" || draft.id === id),
  );
  const name = fragment.function?.name;
  const startsAnother = name && match?.tool && (name !== match.tool || isWhole(match));
  if (match && !startsAnother) return match;
  const draft = {
    index,
    id,
    tool: "",
    arguments: "",
    extra: null,
    echo: Boolean(match && name === match.tool),
  };
  drafts.push(draft);
  return draft;
}

function isWhole(draft: Draft): boolean {
  return draft.arguments.trimEnd().endsWith("}") && parseJson(draft.arguments) !== undefined;
}

/** OpenRouter streams each block of reasoning in pieces, and wants it back whole. */
function mergeDetail(details: JsonObject[], piece: JsonObject): void {
  const last = details.at(-1);
  if (
    !last ||
    last.type !== piece.type ||
    last.index !== piece.index ||
    piece.type === "reasoning.encrypted"
  ) {
    details.push({ ...piece });
    return;
  }
  for (const [key, value] of Object.entries(piece)) {
    const joins = (key === "text" || key === "summary") && typeof value === "string";
    last[key] = joins ? `${last[key] ?? ""}${value}` : value || (last[key] ?? value);
  }
}
