import { z } from "zod";

export const MAX_MESSAGE_LENGTH = 500_000;

export const Conversation = z.object({
  id: z.string(),
  /** The start of the first message; empty until there is one. */
  title: z.string(),
  /** The model profile's name, or null to follow the default. */
  model: z.string().nullable(),
  archived: z.boolean(),
  /** The sequence number of the newest stored event. */
  lastSeq: z.number(),
  createdAt: z.iso.datetime(),
  updatedAt: z.iso.datetime(),
});
export type Conversation = z.infer<typeof Conversation>;

/** All that Temporal is told about a turn. */
export type TurnRef = { turnId: string; conversationId: string };
