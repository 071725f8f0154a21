import { z } from "zod";
import { Conversation, MAX_MESSAGE_LENGTH } from "../conversations.ts";
import { StoredEvent } from "../events.ts";
import { ModelName } from "../models.ts";
import { ById, Page, Paging, type Routes } from "./route.ts";

const Accepted = z.object({ turnId: z.string() });

export const conversationRoutes = {
  createConversation: {
    method: "POST",
    path: "/api/conversations",
    summary: "Start a conversation",
    access: "person",
    body: z.object({ model: ModelName.optional() }),
    response: Conversation,
  },
  listConversations: {
    method: "GET",
    path: "/api/conversations",
    summary: "List the caller's conversations, the latest written to first",
    access: "person",
    query: Paging.extend({ archived: z.enum(["true", "false"]).default("false") }),
    response: Page(Conversation),
  },
  getConversation: {
    method: "GET",
    path: "/api/conversations/:id",
    summary: "Describe a conversation",
    access: "person",
    params: ById,
    response: Conversation,
  },
  archiveConversation: {
    method: "POST",
    path: "/api/conversations/:id/archive",
    summary: "Move a conversation out of the list",
    access: "person",
    params: ById,
    response: Conversation,
  },
  restoreConversation: {
    method: "POST",
    path: "/api/conversations/:id/restore",
    summary: "Bring an archived conversation back, as a new message also does",
    access: "person",
    params: ById,
    response: Conversation,
  },
  sendMessage: {
    method: "POST",
    path: "/api/conversations/:id/messages",
    summary:
      "Start a turn, after any that are unfinished. A repeated requestId gives the same turn",
    access: "person",
    params: ById,
    body: z.object({
      text: z.string().max(MAX_MESSAGE_LENGTH).regex(/\S/, "Write a message first"),
      requestId: z
        .string()
        .regex(/^\P{C}{1,200}$/u, "Expected 1 to 200 printable characters")
        .optional(),
    }),
    status: 202,
    response: Accepted,
  },
  cancelTurn: {
    method: "POST",
    path: "/api/conversations/:id/cancel",
    summary:
      "End the running turn and its pending approvals, keeping the text so far. With `turnId`, only if it is that turn",
    access: "person",
    params: ById,
    body: z.object({ turnId: z.uuid().optional() }),
    response: z.object({ turnId: z.string().nullable() }),
  },
  resumeTurn: {
    method: "POST",
    path: "/api/conversations/:id/resume",
    summary:
      "Carry on, as a new turn, after one that failed or reached its step budget. No tool is repeated",
    access: "person",
    params: ById,
    status: 202,
    response: Accepted,
  },
  listEvents: {
    method: "GET",
    path: "/api/conversations/:id/events",
    summary:
      "Server-sent events after Last-Event-ID or `after`: stored, then live. With follow=false, a list",
    access: "person",
    params: ById,
    query: z.object({
      follow: z.enum(["true", "false"]).default("true"),
      after: z.coerce
        .number<number>()
        .int()
        .min(0)
        .max(2 ** 31 - 1)
        .default(0),
    }),
    response: Page(StoredEvent),
  },
  tap: {
    method: "GET",
    path: "/tap",
    summary: "Plain-text activity: live, with blank lines as keep-alives, or the last `tail` lines",
    access: "person",
    query: z.object({ tail: z.coerce.number<number>().int().min(1).max(10_000).optional() }),
  },
} as const satisfies Routes;
