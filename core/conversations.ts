import { z } from "zod";
import { printable } from "./text.ts";
import { ContextUse } from "./usage.ts";

export const MAX_MESSAGE_LENGTH = 500_000;

export const Conversation = z.object({
  id: z.string(),
  /** The start of the first message, unless it was renamed. Empty until there is one. */
  title: z.string(),
  /** The model profile's name. Null only while there was none to give it. */
  model: z.string().nullable(),
  /** Null until the provider has counted it, and after a switch or a summary. */
  context: ContextUse.nullable(),
  archived: z.boolean(),
  /** The sequence number of the newest stored event. */
  lastSeq: z.number(),
  createdAt: z.iso.datetime(),
  /** The time of its last event, from which it expires. */
  updatedAt: z.iso.datetime(),
  /** The first sweep after this erases its content. Null under a hold, and while it has none. */
  expiresAt: z.iso.datetime().nullable(),
  /** Under a legal hold, it neither expires nor can be deleted. */
  held: z.boolean(),
  /** When its content was last erased. It may have newer messages. */
  erasedAt: z.iso.datetime().nullable(),
  /** The events up to this one were erased. A reader should drop any that it still has. */
  erasedSeq: z.number(),
});
export type Conversation = z.infer<typeof Conversation>;

export function titleOf({ title, erasedAt }: Conversation): string {
  return printable(title) || (erasedAt ? "Expired conversation" : "Empty conversation");
}

export const MAX_SEARCH_LENGTH = 200;

/** What a search looks for: each must appear as it was typed, in any letter case. */
export function searchTerms(text: string): string[] {
  return [...new Set(text.match(/\S+/g))];
}

export const SearchHit = Conversation.pick({
  id: true,
  title: true,
  archived: true,
  updatedAt: true,
}).extend({
  /** The newest message that matches. Absent if only the title does. */
  match: z
    .object({ turnId: z.string(), role: z.enum(["user", "assistant"]), snippet: z.string() })
    .optional(),
});
export type SearchHit = z.infer<typeof SearchHit>;

/** What a new installation has done so far. */
export const FirstSteps = z.object({
  reply: z.boolean(),
  people: z.boolean(),
  policy: z.boolean(),
  tools: z.boolean(),
});
export type FirstSteps = z.infer<typeof FirstSteps>;

/** All that Temporal is told about a turn. */
export type TurnRef = { turnId: string; conversationId: string };
