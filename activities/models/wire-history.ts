import { hash } from "node:crypto";
import type { Entry, Image, PastCall } from "../../core/history.ts";
import type { JsonObject } from "../../core/json.ts";
import { type ModelConnection, providerOf } from "../../core/models.ts";
import { wireName } from "../tools/wire-name.ts";

export type WireReply = {
  role: "assistant";
  /** Not blank, unless there are calls. */
  text: string;
  calls: PastCall[];
  /** Empty unless this very provider sent it. */
  opaque: JsonObject;
};

export type WireEntry = WireReply | { role: "user"; text: string; images: Image[] };

const CONTINUE: WireEntry = { role: "user", text: "Continue.", images: [] };
const NO_REPLY: WireReply = { role: "assistant", text: "[No reply.]", calls: [], opaque: {} };

/**
 * A history that every provider takes. Stopped and failed turns leave gaps, and some providers
 * refuse roles that do not alternate. Nothing depends on what follows it, so the prefix is stable.
 */
export function wireHistory(model: ModelConnection, history: Entry[]): WireEntry[] {
  const entries: WireEntry[] = [];
  const isModelsTurn = (): boolean => {
    const last = entries.at(-1);
    return last !== undefined && (last.role === "user" || last.calls.length > 0);
  };
  for (const entry of history) {
    const text = entry.text.trim() ? entry.text : "";
    if (entry.role === "user") {
      const { images = [] } = entry;
      if (isModelsTurn()) entries.push(NO_REPLY);
      entries.push({ role: "user", text: text || (images.length > 0 ? "" : "[No text.]"), images });
    } else {
      const { calls, opaque } = entry;
      if (!isModelsTurn()) entries.push(CONTINUE);
      entries.push({
        role: "assistant",
        text: text || (calls.length > 0 ? "" : NO_REPLY.text),
        calls: calls.map((call) => ({ ...call, id: wireId(call.id), tool: wireName(call.tool) })),
        opaque: opaque?.provider === providerOf(model) ? opaque.data : {},
      });
    }
  }
  return isModelsTurn() ? entries : [...entries, CONTINUE];
}

/** Nine letters or digits is the one form of id that every provider takes; Mistral takes no other. */
function wireId(callId: string): string {
  return hash("sha256", callId, "base64").replace(/[+/]/g, "").slice(0, 9);
}
