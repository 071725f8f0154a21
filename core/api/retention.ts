import { z } from "zod";
import { Days, Erasure, Expiring, Forecast, Hold, Periods, Sweep } from "../retention.ts";
import { storable } from "../text.ts";
import { ById, Empty, Label, Page, Paging, type Routes } from "./route.ts";

const reason = z
  .string()
  .trim()
  .min(1, "Give a reason")
  .max(1000, "Keep the reason to 1,000 characters")
  .overwrite(storable);

const TriedDays = z.coerce.number<number>().pipe(Days).optional();

export const NewHold = z.discriminatedUnion("scope", [
  z.strictObject({ scope: z.literal("everything"), reason }),
  z.object({ scope: z.enum(["person", "channel"]), target: Label, reason }),
  z.object({
    scope: z.literal("conversation"),
    target: z.uuid("Expected a conversation's id"),
    reason,
  }),
]);
export type NewHold = z.infer<typeof NewHold>;

export const retentionRoutes = {
  getRetention: {
    method: "GET",
    path: "/api/retention",
    summary: "How many idle days content lasts",
    access: "admin",
    response: Periods,
  },
  setRetention: {
    method: "PUT",
    path: "/api/retention",
    summary: "Change both periods. They apply to existing conversations too",
    access: "admin",
    body: Periods,
    response: Periods,
  },
  previewSweep: {
    method: "GET",
    path: "/api/retention/preview",
    summary: "Count what the next sweep will erase, with the saved periods or with these",
    access: "admin",
    query: z.object({ privateDays: TriedDays, publicDays: TriedDays }),
    response: Forecast,
  },
  listExpiring: {
    method: "GET",
    path: "/api/retention/expiring",
    summary: "List the conversations that expire by the next sweep, without titles or text",
    access: "admin",
    query: Paging,
    response: Page(Expiring),
  },
  startSweep: {
    method: "POST",
    path: "/api/retention/sweeps",
    summary: "Run a sweep now. While one is under way, gives that one",
    access: "admin",
    status: 202,
    response: Sweep,
  },
  listSweeps: {
    method: "GET",
    path: "/api/retention/sweeps",
    summary: "List the sweeps with their results, the latest first",
    access: "admin",
    query: Paging,
    response: Page(Sweep),
  },
  listHolds: {
    method: "GET",
    path: "/api/retention/holds",
    summary: "List the legal holds, and the channels that one can be placed on",
    access: "admin",
    response: z.object({
      items: z.array(Hold),
      channels: z.array(z.object({ id: z.string(), name: z.string() })),
    }),
  },
  placeHold: {
    method: "POST",
    path: "/api/retention/holds",
    summary: "Keep everything, or a person's, a channel's or one conversation, from being erased",
    access: "admin",
    body: NewHold,
    response: Hold,
  },
  liftHold: {
    method: "POST",
    path: "/api/retention/holds/:id/lift",
    summary: "End a legal hold. The next sweep erases whatever expired under it",
    access: "admin",
    params: ById,
    body: z.object({ reason }),
    response: Empty,
  },
  eraseConversationsOf: {
    method: "DELETE",
    path: "/api/people/:id/conversations",
    summary:
      "Delete a deactivated person's conversations and direct messages, or a removed Slack user's. Safe to repeat",
    access: "admin",
    params: ById,
    response: Erasure,
  },
  deleteConversation: {
    method: "DELETE",
    path: "/api/conversations/:id",
    summary: "Stop a conversation's turns and delete it for good, unless it is under a legal hold",
    access: "person",
    params: ById,
    response: Empty,
  },
} as const satisfies Routes;
