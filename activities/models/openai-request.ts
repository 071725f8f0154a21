import { hash } from "node:crypto";
import type { ChatCompletionMessageParam as Message } from "openai/resources/chat/completions";
import { type Entry, resultText } from "../../core/history.ts";
import { isJsonObject } from "../../core/json.ts";
import type { ModelConnection } from "../../core/models.ts";
import type { ModelRequest } from "./model.ts";

/** The model counts too, since one address may serve several vendors. */
export function providerOf({ kind, baseUrl, model }: ModelConnection): string {
  return `${kind} ${baseUrl} ${model}`;
}

/** Nine letters or digits is the one form of id that every provider takes; Mistral takes no other. */
function wireId(callId: string): string {
  return hash("sha256", callId, "base64").replace(/[+/]/g, "").slice(0, 9);
}

/** A model can call a tool by a name that its own provider then refuses to read back. */
function wireName(tool: string): string {
  return tool.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";
}

function fromReply(
  model: ModelConnection,
  { text, calls, opaque }: Entry & { role: "assistant" },
): Message[] {
  if (calls.length === 0) return [{ role: "assistant", content: text }];
  const { message, extras } = opaque?.provider === providerOf(model) ? opaque.data : {};
  const toolCalls = calls.map(({ id, tool, input }, position) => {
    const extra = Array.isArray(extras) ? extras[position] : null;
    return {
      id: wireId(id),
      type: "function" as const,
      function: { name: wireName(tool), arguments: JSON.stringify(input) },
      ...(extra != null && { extra_content: extra }),
    };
  });
  return [
    {
      role: "assistant",
      content: text.trim() ? text : null,
      tool_calls: toolCalls,
      ...(isJsonObject(message) && message),
    },
    ...calls.map(
      (call): Message => ({
        role: "tool",
        tool_call_id: wireId(call.id),
        content: resultText(call),
      }),
    ),
  ];
}

/** Stopped and failed turns leave gaps, and some providers refuse roles that do not alternate. */
export function toMessages(
  model: ModelConnection,
  { instructions, history }: ModelRequest,
): Message[] {
  const messages: Message[] = [{ role: "system", content: instructions }];
  for (const entry of history) {
    const previous = messages.at(-1)?.role;
    if (entry.role === "assistant") {
      if (previous === "assistant") messages.push({ role: "user", content: "Continue." });
      messages.push(...fromReply(model, entry));
    } else {
      if (previous === "tool" || previous === "user")
        messages.push({ role: "assistant", content: "[No reply.]" });
      messages.push({ role: "user", content: entry.text });
    }
  }
  if (messages.at(-1)?.role === "assistant") messages.push({ role: "user", content: "Continue." });
  return messages;
}
