import { z } from "zod";

import { JsonObject } from "../json.ts";
import { Named } from "../people.ts";
import { SlackSecrets, SlackSettings, SlackStatus, Workspace } from "../slack.ts";
import { Empty, type Routes } from "./route.ts";

const SlackUser = z.object({ userId: z.string(), name: z.string() });

/** Never with a secret. */
const Slack = SlackSettings.extend({
  /** Null until Slack is set up. */
  workspace: Workspace.nullable(),
  saved: z.object({ botToken: z.boolean(), signingSecret: z.boolean(), appToken: z.boolean() }),
  status: SlackStatus,
  /** The people and channels that Rove has met, for showing names beside ids. */
  users: z.array(SlackUser.extend({ id: z.string(), account: Named.nullable() })),
  channels: z.array(z.object({ id: z.string(), name: z.string() })),
});

const SlackLink = z.object({
  /** Null while Slack is off. */
  workspace: Workspace.pick({ name: true, botName: true }).nullable(),
  linked: SlackUser.nullable(),
  /** Who has sent the caller's code in Slack, and waits to be confirmed. */
  sentBy: SlackUser.nullable(),
});

/** Well above Slack's largest event. */
const MAX_EVENT_BYTES = 2 ** 20;

export const slackRoutes = {
  getSlack: {
    method: "GET",
    path: "/api/slack",
    summary: "Read Slack's settings and status",
    access: "admin",
    response: Slack,
  },
  saveSlack: {
    method: "PUT",
    path: "/api/slack",
    summary: "Replace Slack's settings, once Slack has accepted the tokens",
    access: "admin",
    // Like a secret, the approvals channel stays as it is when left out.
    body: SlackSettings.extend({
      ...SlackSecrets.shape,
      approvalsChannel: SlackSettings.shape.approvalsChannel.unwrap().optional(),
    }),
    response: Slack,
  },
  removeSlack: {
    method: "DELETE",
    path: "/api/slack",
    summary: "Forget Slack's settings and secrets. Conversations and links stay",
    access: "admin",
    response: Empty,
  },
  getSlackManifest: {
    method: "GET",
    path: "/api/slack/manifest",
    summary: "The manifest to create the Slack app from, and a link that opens Slack with it",
    access: "admin",
    query: z.object({ mode: z.enum(["socket", "http"]).default("socket") }),
    response: z.object({ manifest: JsonObject, createUrl: z.string() }),
  },
  unlinkSlackUser: {
    method: "DELETE",
    path: "/api/slack/users/:userId/link",
    summary: "Part a Slack user from their account",
    access: "admin",
    params: z.object({ userId: z.string().regex(/^\w{1,40}$/) }),
    response: Empty,
  },
  getSlackLink: {
    method: "GET",
    path: "/api/me/slack",
    summary: "Say which Slack user is linked to the caller's account",
    access: "person",
    response: SlackLink,
  },
  startSlackLink: {
    method: "POST",
    path: "/api/me/slack/code",
    summary: "Get a one-time code, to send to Rove in Slack as `link CODE`",
    access: "person",
    response: z.object({ code: z.string(), expiresAt: z.iso.datetime() }),
  },
  confirmSlackLink: {
    method: "PUT",
    path: "/api/me/slack",
    summary: "Confirm that the Slack user who sent the code is the caller",
    access: "person",
    body: SlackUser.pick({ userId: true }),
    response: SlackLink,
  },
  removeSlackLink: {
    method: "DELETE",
    path: "/api/me/slack",
    summary: "End the caller's link, or the attempt at one",
    access: "person",
    response: Empty,
  },
  receiveSlackEvent: {
    method: "POST",
    path: "/api/slack/events",
    summary: "Slack's signed events",
    access: "open",
    fileBytes: MAX_EVENT_BYTES,
  },
  receiveSlackClick: {
    method: "POST",
    path: "/api/slack/interactivity",
    summary: "Slack's signed button presses",
    access: "open",
    fileBytes: MAX_EVENT_BYTES,
  },
} as const satisfies Routes;
