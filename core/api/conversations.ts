import { z } from "zod";
import { Attachment, MAX_ATTACHMENTS, MAX_TEXT_BYTES } from "../attachments.ts";
import {
  Conversation,
  FirstSteps,
  MAX_MESSAGE_LENGTH,
  MAX_SEARCH_LENGTH,
  SearchHit,
} from "../conversations.ts";
import { StoredEvent } from "../events.ts";
import { ModelName } from "../models.ts";
import { TurnTimeline } from "../timeline.ts";
import { ById, Label, Page, Paging, type Routes } from "./route.ts";

const Accepted = z.object({ turnId: z.string() });

export const conversationRoutes = {
  createConversation: {
    method: "POST",
    path: "/api/conversations",
    summary: "Start a conversation with this profile, or else the caller's default",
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
  searchConversations: {
    method: "GET",
    path: "/api/conversations/search",
    summary:
      "Find the caller's conversations, archived ones too, with every word of `text` in the title or in one message",
    access: "person",
    query: Paging.extend({
      text: z.string().trim().min(1, "Write what to search for").max(MAX_SEARCH_LENGTH),
    }),
    response: Page(SearchHit),
  },
  getFirstSteps: {
    method: "GET",
    path: "/api/first-steps",
    summary: "Say which of a new installation's first steps are done",
    access: "admin",
    response: FirstSteps,
  },
  getConversation: {
    method: "GET",
    path: "/api/conversations/:id",
    summary: "Describe a conversation",
    access: "person",
    params: ById,
    response: Conversation,
  },
  renameConversation: {
    method: "PUT",
    path: "/api/conversations/:id/title",
    summary: "Rename a conversation. The title expires with its messages, so 409 while it has none",
    access: "person",
    params: ById,
    body: z.object({ title: Label }),
    response: Conversation,
  },
  exportConversation: {
    method: "GET",
    path: "/api/conversations/:id/export",
    summary: "The whole conversation as a Markdown file, with its calls and their results",
    access: "person",
    params: ById,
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
  switchModel: {
    method: "PUT",
    path: "/api/conversations/:id/model",
    summary: "Use another profile, from the next turn on",
    access: "person",
    params: ById,
    body: z.object({ model: ModelName }),
    response: Conversation,
  },
  sendMessage: {
    method: "POST",
    path: "/api/conversations/:id/messages",
    summary:
      "Start a turn, after any that are unfinished. A repeated requestId gives the same turn",
    access: "person",
    params: ById,
    body: z
      .object({
        text: z.string().max(MAX_MESSAGE_LENGTH),
        /** Ids from `uploadAttachment`. */
        attachments: z.array(z.uuid()).max(MAX_ATTACHMENTS).default([]),
        requestId: z
          .string()
          .regex(/^\P{C}{1,200}$/u, "Expected 1 to 200 printable characters")
          .optional(),
      })
      .refine(({ text, attachments }) => text.trim() || attachments.length > 0, {
        path: ["text"],
        error: "Write a message first",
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
  listTurns: {
    method: "GET",
    path: "/api/conversations/:id/turns",
    summary:
      "The stored events of the newest turns, in order. Follow on from `lastSeq`; `nextCursor` gives older turns",
    access: "person",
    params: ById,
    query: Paging,
    response: Page(StoredEvent).extend({ lastSeq: z.number() }),
  },
  getTimeline: {
    method: "GET",
    path: "/api/conversations/:id/turns/:turnId/timeline",
    summary: "Where a turn's time went: to the model, to waiting and to tools",
    access: "person",
    params: ById.extend({ turnId: z.uuid() }),
    response: TurnTimeline,
  },
  tap: {
    method: "GET",
    path: "/tap",
    summary: "Plain-text activity: live, with blank lines as keep-alives, or the last `tail` lines",
    access: "person",
    query: z.object({ tail: z.coerce.number<number>().int().min(1).max(10_000).optional() }),
  },
} as const satisfies Routes;

export const attachmentRoutes = {
  uploadAttachment: {
    method: "POST",
    path: "/api/conversations/:id/attachments",
    summary:
      "Upload a text file or image as the raw body, for a message to name. One left unsent is deleted after a day",
    access: "person",
    params: ById,
    query: z.object({
      name: z
        .string()
        .trim()
        .regex(
          /^[^\p{Cc}\p{Cs}\p{Bidi_Control}]{1,255}$/u,
          "Expected the file's name, on one line",
        ),
    }),
    fileBytes: MAX_TEXT_BYTES,
    response: Attachment,
  },
  downloadAttachment: {
    method: "GET",
    path: "/api/conversations/:id/attachments/:attachmentId",
    summary: "An image as it was uploaded, or a text file as it is stored",
    access: "person",
    params: ById.extend({ attachmentId: z.uuid() }),
  },
} as const satisfies Routes;
