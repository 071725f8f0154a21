import { z } from "zod";
import { JsonObject } from "../json.ts";
import { ActionRun, PluginPages } from "../plugins/pages.ts";
import { Page, Paging, type Routes } from "./route.ts";

export const pageRoutes = {
  listPages: {
    method: "GET",
    path: "/api/pages",
    summary: "List the active plugins' pages and actions",
    access: "person",
    response: Page(PluginPages),
  },
  runAction: {
    method: "POST",
    path: "/api/actions",
    summary: "Ask to run a plugin's action. It waits for an approval, and no model takes part",
    access: "person",
    body: z.object({ pluginId: z.string().max(80), action: z.string().max(64), input: JsonObject }),
    status: 202,
    response: z.object({ id: z.string() }),
  },
  listActionRuns: {
    method: "GET",
    path: "/api/actions",
    summary: "List the caller's runs of actions, newest first, with their results",
    access: "person",
    query: Paging,
    response: Page(ActionRun),
  },
} as const satisfies Routes;
