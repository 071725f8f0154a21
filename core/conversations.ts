import { z } from "zod";
import { ContextUse } from "./usage.ts";

export const MAX_MESSAGE_LENGTH = 500_000;

export const Conversation = z.object({
  id: z.string(),
  /** The start of the first message; empty until there is one. */
  title: z.string(),
  /** The model profile's name. Null only while there was none to give it. */
  model: z.string().nullable(),
  /** Null until the provider has counted it, and after a switch or a summary. */
  context: ContextUse.nullable(),
  archived: z.boolean(),
  /** The sequence number of the newest stored event. */
  lastSeq: z.number(),
  createdAt: z.iso.datetime(),
  updatedAt: z.iso.datetime(),
});
export type Conversation = z.infer<typeof Conversation>;

/** All that Temporal is told about a turn. */
export type TurnRef = { turnId: string; conversationId: string };
