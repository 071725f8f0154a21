import { z } from "zod";
import type { Place } from "./channels.ts";

/** Slack's name as a connection. */
export const SLACK = "slack";

function ids(pattern: RegExp, help: string): z.ZodType<string[], string[]> {
  return z
    .array(z.string().trim().regex(pattern, help))
    .max(20_000)
    .overwrite((list) => [...new Set(list)]);
}

const USER = /^[UW][A-Z\d_]{1,39}$/;
const CHANNEL = /^[CG][A-Z\d_]{1,39}$/;
const USER_HELP = "Expected a member ID such as U012AB3CD, from the person's Slack profile";
const CHANNEL_HELP =
  "Expected a channel ID such as C012AB3CD, from the foot of the channel's details";

/** An empty list means nobody. */
export const SlackSettings = z.object({
  enabled: z.boolean(),
  allowedUsers: ids(USER, USER_HELP).default([]),
  allowedChannels: ids(CHANNEL, CHANNEL_HELP).default([]),
  /** They count as approvers until they link an account, whose role then applies. */
  adminUsers: ids(USER, USER_HELP).default([]),
  allowDM: z.boolean().default(false),
  /** Gets the cards of requests made in DMs, and every reminder. */
  approvalsChannel: z.string().trim().regex(CHANNEL, CHANNEL_HELP).nullable().default(null),
});
export type SlackSettings = z.infer<typeof SlackSettings>;

/** One message can come as several events, each with an id of its own, so its receipt is for its `ts`. */
export function receiptKey({ tenant, destination }: Place, ts: string): string {
  return `${tenant} ${destination} ${ts}`;
}

export function isDirect(channel: string): boolean {
  return channel.startsWith("D");
}

export function isAllowedChannel(
  { allowDM, allowedChannels }: SlackSettings,
  channel: string,
): boolean {
  return isDirect(channel) ? allowDM : allowedChannels.includes(channel);
}

const secret = z
  .string()
  .trim()
  .regex(/^[\x21-\x7e]{0,500}$/, "Expected one word of printable ASCII characters");

/** Omit one to keep what is saved, and send "" to remove it. An `appToken` turns on Socket Mode. */
export const SlackSecrets = z.object({
  botToken: secret.optional(),
  signingSecret: secret.optional(),
  appToken: secret.optional(),
});
export type SlackSecrets = z.infer<typeof SlackSecrets>;

/** What Slack said of the bot token when it was saved. */
export const Workspace = z.object({
  teamId: z.string(),
  name: z.string(),
  url: z.string(),
  botUserId: z.string(),
  botName: z.string(),
  /** Of the manifest's scopes, those that the token lacks. */
  missingScopes: z.array(z.string()),
});
export type Workspace = z.infer<typeof Workspace>;

export type SlackSetup = { settings: SlackSettings; workspace: Workspace; secrets: SlackSecrets };

const time = z.iso.datetime().nullable();

export const SlackStatus = z.object({
  lastEventAt: time,
  lastDeliveryAt: time,
  /** Deliveries that are still to be sent, and why the oldest is held up, if it is. */
  waiting: z.number(),
  heldUpBy: z.string().nullable(),
  /** Null without Socket Mode. `problem` says why the socket was last lost. */
  socket: z
    .object({ connected: z.boolean(), lostAt: time, problem: z.string().nullable() })
    .nullable(),
  /** The last fault that no delivery record shows, such as why a message went unanswered. */
  problem: z.object({ message: z.string(), at: z.iso.datetime() }).nullable(),
});
export type SlackStatus = z.infer<typeof SlackStatus>;

export const SLACK_SCOPES = [
  "app_mentions:read",
  "channels:history",
  "channels:read",
  "chat:write",
  "groups:history",
  "groups:read",
  "im:history",
  "users:read",
  "users:read.email",
];

export const BUTTONS = {
  approve: "rove_approve",
  approveFor: "rove_approve_for",
  deny: "rove_deny",
  revoke: "rove_revoke",
  stopGuard: "rove_stop_guard",
  stop: "rove_stop",
  resume: "rove_resume",
} as const;

/** The card's field for a reason, by block and by action. */
export const REASON_FIELD = "rove_reason";
/** Its picker for a time, likewise. */
export const TIME_FIELD = "rove_time";

/** What Socket Mode hands over. Slack is acknowledged once the promise resolves, and otherwise sends it again. */
export type Receive = (type: "event" | "click", payload: unknown) => Promise<void>;

export type Whisper = { channel: string; thread?: string; user: string; text: string };

/** What the API is given for talking to Slack. */
export type SlackAdapter = {
  /** Throws a `Refusal` that names the field, if Slack turns a token down. */
  check(secrets: SlackSecrets): Promise<Workspace>;
  /** Learns a guest's name and address, if it can. It never rejects. */
  meet(setup: SlackSetup, guestId: string): Promise<void>;
  /** Tells one person something that nobody else sees. It is tried once, and never rejects. */
  whisper(setup: SlackSetup, whisper: Whisper): Promise<void>;
  /** Keeps a socket open whenever Socket Mode is set up, until the signal fires. */
  listen(receive: Receive, signal: AbortSignal): Promise<void>;
};
