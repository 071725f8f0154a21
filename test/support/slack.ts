import { createHmac, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readBody } from "node:stream/consumers";
import { expect } from "vitest";
import { z } from "zod";
import { REASON_FIELD, SLACK_SCOPES } from "../../core/slack.ts";
import { checks, cleanups } from "./rove.ts";
import { buttonsOf, type SlackMessage, textOf } from "./slack-messages.ts";
import { nodesOf } from "./slack-rules.ts";
import { serveSockets } from "./slack-sockets.ts";
import { type Args, createWorkspace, IDS, SlackError } from "./slack-workspace.ts";

export { buttonsOf, type SlackMessage, textOf };

export type Slack = Awaited<ReturnType<typeof startSlack>>;

type Fault = { status: number; retryAfter?: number } | { error: string } | "drop";
type Said = {
  channel: string;
  user?: string;
  text?: string;
  thread?: string;
  [key: string]: unknown;
};
type Event = { type: string; [key: string]: unknown };
type Sending = {
  /** Sends over HTTP to this address, whatever the manifest says. */
  url?: string;
  /** Laid over the envelope, for `event_id`, `team_id` and the like. */
  envelope?: object;
  retry?: number;
  /** In seconds. */
  timestamp?: number;
  secret?: string;
  /** How long to wait for an acknowledgement before the status is 0. */
  patienceMs?: number;
};

const EVENT_SCOPES: Record<string, string> = {
  app_mention: "app_mentions:read",
  "message.channels": "channels:history",
  "message.groups": "groups:history",
  "message.im": "im:history",
  "message.mpim": "mpim:history",
};
const CHANNEL_TYPES = { public: "channel", private: "group", dm: "im" };
const MESSAGE_EVENTS = { public: "message.channels", private: "message.groups", dm: "message.im" };

const Manifest = z
  .object({
    display_information: z.object({
      name: z.string().min(1).max(35),
      description: z.string().max(140).optional(),
    }),
    features: z.object({
      bot_user: z.object({ display_name: z.string().min(1).max(80) }),
      app_home: z
        .object({ messages_tab_enabled: z.boolean(), messages_tab_read_only_enabled: z.boolean() })
        .partial()
        .optional(),
    }),
    oauth_config: z.object({ scopes: z.object({ bot: z.array(z.string()) }) }),
    settings: z.object({
      socket_mode_enabled: z.boolean().default(false),
      event_subscriptions: z.object({
        request_url: z.url().optional(),
        bot_events: z.array(z.string()),
      }),
      interactivity: z
        .object({ is_enabled: z.boolean(), request_url: z.url().optional() })
        .optional(),
    }),
  })
  .refine(
    ({ settings: { socket_mode_enabled, event_subscriptions, interactivity } }) =>
      socket_mode_enabled ||
      (event_subscriptions.request_url &&
        (!interactivity?.is_enabled || interactivity.request_url)),
    "Needs Socket Mode or request URLs",
  );

/**
 * A strict Slack on loopback. Until `install`, the token has Rove's scopes and no events are sent.
 * It begins with no users and no channels.
 */
export async function startSlack() {
  const random = () => randomBytes(16).toString("hex");
  const secrets = {
    botToken: `xoxb-1-${random()}`,
    appToken: `xapp-1-${random()}`,
    signingSecret: random(),
  };
  const violations: string[] = [];
  const calls: { method: string; args: Args; at: number; error?: string }[] = [];
  const faults: { method: string; fault: Fault; after: boolean; times: number }[] = [];
  const workspace = createWorkspace(violations);
  const { users, channels, scopes } = workspace;
  for (const scope of SLACK_SCOPES) scopes.add(scope);
  let app: z.infer<typeof Manifest> | undefined;

  const server = createServer((request, response) => {
    answer(request, response).catch((error) => {
      if (request.complete) violations.push(`${request.url}: ${error}`);
      response.destroy();
    });
  }).listen(0, "127.0.0.1");
  const sockets = serveSockets(server, IDS.appId, violations);
  await once(server, "listening");
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  checks.push(() => expect(violations.splice(0), "What Slack would not stand for").toEqual([]));
  cleanups.push(async () => {
    sockets.close();
    server.close().closeAllConnections();
  });

  function perform(method: string, token: unknown, args: Args) {
    if (!token) throw new SlackError("not_authed");
    if (token !== secrets.botToken && token !== secrets.appToken)
      throw new SlackError("invalid_auth");
    if (method === "auth.test" && token === secrets.appToken)
      return { app_name: "Rove", app_id: IDS.appId };
    if ((method === "apps.connections.open") !== (token === secrets.appToken))
      throw new SlackError("not_allowed_token_type");
    if (method === "apps.connections.open") return { url: `ws://${host}${sockets.ticket()}` };
    const run = workspace.methods[method];
    if (run) return run(args);
    violations.push(`The stand-in does not know ${method}`);
    throw new SlackError("unknown_method");
  }

  async function answer(request: IncomingMessage, response: ServerResponse) {
    const method = request.url?.replace("/api/", "") ?? "";
    const body = await readBody(request);
    const { token, ...args }: Args = request.headers["content-type"]?.includes("json")
      ? JSON.parse(body)
      : Object.fromEntries(new URLSearchParams(body));
    for (const key of ["blocks", "metadata"])
      if (typeof args[key] === "string") args[key] = JSON.parse(args[key]);
    const call: (typeof calls)[number] = { method, args, at: Date.now() };
    calls.push(call);

    const planned = faults.find((each) => each.method === method && each.times > 0);
    if (planned) planned.times -= 1;
    let result: { ok: boolean; error?: string } = { ok: true };
    try {
      const given = request.headers.authorization?.replace("Bearer ", "") ?? token;
      if (!planned || planned.after) result = { ok: true, ...perform(method, given, args) };
    } catch (error) {
      if (!(error instanceof SlackError)) throw error;
      result = { ok: false, error: error.message, ...error.details };
    }

    const fault = planned?.fault;
    if (fault === "drop") {
      call.error = "drop";
      response.destroy();
    } else if (fault && "status" in fault) {
      call.error = String(fault.status);
      const limited = fault.status === 429;
      response.writeHead(fault.status, limited ? { "retry-after": fault.retryAfter ?? 1 } : {});
      response.end(limited ? '{"ok":false,"error":"ratelimited"}' : "Server error");
    } else {
      if (fault) result = { ok: false, error: fault.error };
      call.error = result.error;
      response.writeHead(200, {
        "content-type": "application/json",
        "x-oauth-scopes": [...scopes].join(),
      });
      response.end(JSON.stringify(result));
    }
  }

  /** Resolves to the HTTP status; over a socket, to 200. It is 0 if nothing answered. */
  async function send(type: "events_api" | "interactive", payload: object, sending: Sending) {
    const { retry = 0, patienceMs = 15_000, secret = secrets.signingSecret } = sending;
    if (!sending.url && app?.settings.socket_mode_enabled)
      return sockets.send(type, payload, retry, patienceMs);
    const isEvent = type === "events_api";
    const url =
      sending.url ?? app?.settings[isEvent ? "event_subscriptions" : "interactivity"]?.request_url;
    if (!url || new URL(url).hostname.replace("localhost", "127.0.0.1") !== "127.0.0.1")
      throw new Error(`Install a manifest whose request URLs are on loopback. Got: ${url}`);
    const json = JSON.stringify(payload).replaceAll("/", "\\/");
    const body = isEvent ? json : String(new URLSearchParams({ payload: json }));
    const timestamp = String(sending.timestamp ?? Math.floor(Date.now() / 1000));
    const signature = createHmac("sha256", secret).update(`v0:${timestamp}:${body}`).digest("hex");
    const headers = {
      "content-type": isEvent ? "application/json" : "application/x-www-form-urlencoded",
      "x-slack-request-timestamp": timestamp,
      "x-slack-signature": `v0=${signature}`,
      ...(retry > 0 && {
        "x-slack-retry-num": String(retry),
        "x-slack-retry-reason": "http_timeout",
      }),
    };
    try {
      const response = await fetch(url, {
        method: "POST",
        headers,
        body,
        signal: AbortSignal.timeout(patienceMs),
      });
      await response.arrayBuffer();
      return response.status;
    } catch {
      return 0;
    }
  }

  /** Sends the event as it is, subscribed to or not, with a new `event_id`. */
  function sendEvent(event: Event, sending: Sending = {}) {
    const envelope = {
      type: "event_callback",
      team_id: IDS.teamId,
      context_team_id: IDS.teamId,
      api_app_id: IDS.appId,
      event_id: `Ev${random().slice(0, 10).toUpperCase()}`,
      event_time: Math.floor(Date.now() / 1000),
      authorizations: [{ team_id: IDS.teamId, user_id: IDS.botUserId, is_bot: true }],
      is_ext_shared_channel: channels.get(String(event.channel))?.shared === true,
      event,
    };
    return send("events_api", { ...envelope, ...sending.envelope }, sending);
  }

  /** Stores a message and tells nobody. */
  function addMessage({ thread, ...fields }: Said) {
    if (!channels.has(fields.channel)) throw new Error(`Add ${fields.channel} to slack.channels`);
    const team = fields.user && { team: users.get(fields.user)?.team ?? IDS.teamId };
    return workspace.add({ thread_ts: thread, ...team, ...fields });
  }

  function eventsOf(message: SlackMessage): Event[] {
    const { kind = "public", member } = channels.get(message.channel) ?? {};
    if (!app) throw new Error("Install a manifest first");
    const home = app.features.app_home;
    if (
      kind === "dm" &&
      (!home?.messages_tab_enabled || home.messages_tab_read_only_enabled !== false)
    )
      throw new Error("The manifest does not let people write to the app");
    const subscribed = member === false ? [] : app.settings.event_subscriptions.bot_events;
    const hears = (name: string) =>
      subscribed.includes(name) && scopes.has(EVENT_SCOPES[name] ?? "");
    const event = { ...message, event_ts: message.ts };
    const mentioned = kind !== "dm" && message.text.includes(`<@${IDS.botUserId}>`);
    return [
      ...(mentioned && hears("app_mention") ? [{ ...event, type: "app_mention" }] : []),
      ...(hears(MESSAGE_EVENTS[kind]) ? [{ ...event, channel_type: CHANNEL_TYPES[kind] }] : []),
    ];
  }

  return {
    apiUrl: `http://${host}/api/`,
    ...secrets,
    ...IDS,
    users,
    channels,
    /** The token's scopes. Delete one for an app that was installed without it. */
    scopes,
    paging: workspace.paging,
    ephemerals: workspace.ephemerals,
    calls,
    violations,
    sockets: sockets.controls,
    /** The parent and its replies, oldest first. Messages are live: an update changes them in place. */
    thread: workspace.thread,
    /** What is outside threads, oldest first. */
    history: workspace.history,
    textOf,
    buttonsOf,
    addMessage,
    sendEvent,

    install(manifest: unknown) {
      const next = Manifest.parse(manifest);
      const granted = next.oauth_config.scopes.bot;
      for (const event of next.settings.event_subscriptions.bot_events) {
        const scope = EVENT_SCOPES[event];
        if (scope && !granted.includes(scope)) throw new Error(`${event} needs the scope ${scope}`);
      }
      app = next;
      scopes.clear();
      for (const scope of granted) scopes.add(scope);
    },

    /** Stores a message and sends its events, all at once as Slack does. */
    async say(said: Said & { user: string; text: string }, sending: Sending = {}) {
      const message = addMessage(said);
      const events = eventsOf(message);
      const statuses = await Promise.all(events.map((event) => sendEvent(event, sending)));
      return { message, statuses, events };
    },

    /** Presses a button of the message as given, so a `structuredClone` is a stale card. */
    click(
      { channel, ...message }: SlackMessage,
      actionId: string,
      {
        user,
        team,
        reason,
        time,
        ...sending
      }: Sending & { user: string; team?: string; reason?: string; time?: Date },
    ) {
      if (!app?.settings.interactivity?.is_enabled) throw new Error("Interactivity is off");
      const isPressed = (node: object) => "action_id" in node && node.action_id === actionId;
      const block = message.blocks?.find((each) => nodesOf(each).some(isPressed));
      if (!block) throw new Error(`No ${actionId} button on: ${textOf(message)}`);
      const hasField = message.blocks?.some(
        (each) =>
          each.type === "input" &&
          each.block_id === REASON_FIELD &&
          nodesOf(each.element)[0]?.action_id === REASON_FIELD,
      );
      if (reason !== undefined && !hasField)
        throw new Error("The message has no field for a reason");
      const field = { [REASON_FIELD]: { type: "plain_text_input", value: reason || null } };
      const values: Record<string, object> = hasField ? { [REASON_FIELD]: field } : {};
      const picker = nodesOf(block).find(({ type }) => type === "datetimepicker");
      if (time && !picker) throw new Error("There is no picker beside that button");
      if (picker) {
        const selected_date_time = time ? Math.floor(time.getTime() / 1000) : null;
        values[String(block.block_id)] = {
          [String(picker.action_id)]: { type: picker.type, selected_date_time },
        };
      }
      const name = users.get(user)?.name.toLowerCase().replaceAll(" ", ".") ?? user;
      const payload = {
        type: "block_actions",
        api_app_id: IDS.appId,
        team: { id: IDS.teamId, domain: "acme" },
        user: {
          id: user,
          username: name,
          name,
          team_id: team ?? users.get(user)?.team ?? IDS.teamId,
        },
        channel: { id: channel, name: channels.get(channel)?.name ?? "directmessage" },
        container: {
          type: "message",
          channel_id: channel,
          message_ts: message.ts,
          thread_ts: message.thread_ts,
          is_ephemeral: false,
        },
        trigger_id: random(),
        message,
        state: { values },
        actions: [
          {
            ...nodesOf(block).find(isPressed),
            block_id: block.block_id ?? "b1",
            action_ts: workspace.nextTs(),
          },
        ],
      };
      return send("interactive", { ...payload, ...sending.envelope }, sending);
    },

    /** Once, unless `times` says otherwise (Infinity lasts). With `after`, the call takes effect first. Returns its undoing. */
    fail(method: string, fault: Fault, { after = false, times = 1 } = {}) {
      const planned = { method, fault, after, times };
      faults.push(planned);
      return () => {
        planned.times = 0;
      };
    },

    /** Forgets faults, calls, ephemerals and unacknowledged envelopes. The app, people, channels and messages stay. */
    reset() {
      for (const list of [faults, calls, workspace.ephemerals]) list.length = 0;
      workspace.paging.most = 1000;
      sockets.forget();
    },
  };
}
