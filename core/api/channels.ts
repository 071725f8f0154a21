import { z } from "zod";
import { Undelivered } from "../channels.ts";
import { ById, Empty, Page, Paging, type Routes } from "./route.ts";

export const channelRoutes = {
  receiveChannelEvent: {
    method: "POST",
    path: "/api/channels/:id/events",
    summary:
      "A channel plugin's signed events: 202 once stored, and 200 for one that was seen before",
    access: "open",
    params: z.object({ id: z.string() }),
    // Above the protocol's own limit, whose check has its place in the order.
    fileBytes: 2 ** 20,
  },
  listUndelivered: {
    method: "GET",
    path: "/api/undelivered",
    summary: "List the last seven days' posts that failed or may not have arrived, newest first",
    access: "admin",
    query: Paging.extend({ channel: z.enum(["slack", "plugin"]).optional() }),
    response: Page(Undelivered).extend({ total: z.number() }),
  },
  dismissUndelivered: {
    method: "DELETE",
    path: "/api/undelivered/:id",
    summary: "Take one off that list",
    access: "admin",
    params: ById,
    response: Empty,
  },
} as const satisfies Routes;
