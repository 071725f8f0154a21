import type { SlackMessage } from "./slack-messages.ts";
import { type Content, type Node, pingsOf, refusalOf } from "./slack-rules.ts";

export const IDS = { teamId: "T0ACME", botUserId: "U0ROVE", botId: "B0ROVE", appId: "A0ROVE" };

/** `extra` is laid over what Slack answers. */
export type SlackUser = {
  name: string;
  email?: string;
  team?: string;
  bot?: boolean;
  extra?: object;
};
export type SlackChannel = {
  name?: string;
  kind: "public" | "private" | "dm";
  /** The other side of a DM. */
  user?: string;
  shared?: boolean | "pending";
  /** Whether the bot is in it. It is, unless this is false. */
  member?: boolean;
  archived?: boolean;
  extra?: object;
};

export type Args = Content &
  Partial<
    Record<
      "channel" | "user" | "ts" | "thread_ts" | "oldest" | "latest" | "cursor" | "limit",
      string
    >
  >;

/** An `ok: false` answer. */
export class SlackError extends Error {
  details: object;
  constructor(error: string, details = {}) {
    super(error);
    this.details = details;
  }
}

const SCOPE_PREFIX = { public: "channels", private: "groups", dm: "im" };
const isTrue = (value: unknown) => ["true", "1"].includes(String(value));
const isFalse = (value: unknown) => ["false", "0"].includes(String(value));

/** A workspace's people, channels and messages, and the Web API's methods over them. */
export function createWorkspace(violations: string[]) {
  const users = new Map<string, SlackUser>();
  const channels = new Map<string, SlackChannel>();
  const scopes = new Set<string>();
  const messages: SlackMessage[] = [];
  const ephemerals: (Content & {
    channel: string;
    user: string;
    text: string;
    thread_ts?: string;
  })[] = [];
  /** Slack may give fewer than were asked for. */
  const paging = { most: 1000 };
  let lastMicros = 0;

  function nextTs() {
    lastMicros = Math.max(lastMicros + 1, Date.now() * 1000);
    return String(lastMicros).replace(/\d{6}$/, ".$&");
  }

  function need(scope: string) {
    if (!scopes.has(scope))
      throw new SlackError("missing_scope", { needed: scope, provided: [...scopes].join() });
  }

  function channelOf(id = "") {
    const channel = channels.get(id);
    if (!channel || (channel.member === false && channel.kind !== "public"))
      throw new SlackError("channel_not_found");
    return channel;
  }

  function enter(id: string | undefined, to: "read" | "write") {
    const channel = channelOf(id);
    need(to === "write" ? "chat:write" : `${SCOPE_PREFIX[channel.kind]}:history`);
    if (channel.member === false) throw new SlackError("not_in_channel");
    if (to === "write" && channel.archived) throw new SlackError("is_archived");
    return id as string;
  }

  function check(method: string, args: Args) {
    for (const ping of pingsOf(args)) violations.push(`${method} would ping: ${ping}`);
    const refusal = refusalOf(method, args);
    if (!refusal) return;
    violations.push(`${method}: ${refusal.error}: ${refusal.why}`);
    throw new SlackError(refusal.error);
  }

  const find = (channel?: string, ts?: string) =>
    messages.find((each) => each.channel === channel && each.ts === ts);

  function own(args: Args, error: string) {
    const message = find(enter(args.channel, "write"), args.ts);
    if (!message) throw new SlackError("message_not_found");
    if (message.bot_id !== IDS.botId) throw new SlackError(error);
    return message;
  }

  function add(fields: { channel: string; thread_ts?: string; [key: string]: unknown }) {
    const message: SlackMessage = { type: "message", text: "", ts: nextTs(), ...fields };
    // A reply to a reply joins the same thread.
    message.thread_ts = find(fields.channel, fields.thread_ts)?.thread_ts ?? fields.thread_ts;
    if (!message.thread_ts) delete message.thread_ts;
    messages.push(message);
    return message;
  }

  const thread = (channel: string, ts: string) =>
    messages.filter(
      (each) => each.channel === channel && (each.ts === ts || each.thread_ts === ts),
    );
  const history = (channel: string) =>
    messages.filter(
      (each) =>
        each.channel === channel && (!each.thread_ts || each.subtype === "thread_broadcast"),
    );

  function view({ channel, metadata, ...message }: SlackMessage, withMetadata: boolean) {
    const replies = thread(channel, message.ts).length - 1;
    return {
      ...message,
      ...(replies > 0 && { thread_ts: message.ts, reply_count: replies }),
      ...(withMetadata && metadata && { metadata }),
    };
  }

  /** A thread's parent heads every page, whatever the range. */
  function page(all: SlackMessage[], args: Args, parent?: SlackMessage) {
    const [oldest, latest] = [Number(args.oldest || 0), Number(args.latest || Infinity)];
    if (Number.isNaN(oldest)) throw new SlackError("invalid_ts_oldest");
    if (Number.isNaN(latest)) throw new SlackError("invalid_ts_latest");
    const within = all.filter(({ ts }) =>
      isTrue(args.inclusive) ? +ts >= oldest && +ts <= latest : +ts > oldest && +ts < latest,
    );
    const cursorOf = ({ ts }: SlackMessage) => btoa(`next_ts:${ts}`);
    const start = args.cursor ? within.findIndex((each) => cursorOf(each) === args.cursor) : 0;
    if (start < 0) throw new SlackError("invalid_cursor");
    const end = start + Math.min(Number(args.limit) || 100, paging.most);
    const next = within[end];
    return {
      messages: [...(parent ? [parent] : []), ...within.slice(start, end)].map((each) =>
        view(each, isTrue(args.include_all_metadata)),
      ),
      has_more: next !== undefined,
      ...(next && { response_metadata: { next_cursor: cursorOf(next) } }),
    };
  }

  const methods: Record<string, (args: Args) => object> = {
    "auth.test": () => ({
      url: "https://acme.slack.com/",
      team: "Acme",
      user: "rove",
      team_id: IDS.teamId,
      user_id: IDS.botUserId,
      bot_id: IDS.botId,
      is_enterprise_install: false,
    }),
    "users.info"({ user: id = "" }) {
      need("users:read");
      const user = id === IDS.botUserId ? { name: "Rove", bot: true } : users.get(id);
      if (!user) throw new SlackError("user_not_found");
      const email = scopes.has("users:read.email") ? user.email : undefined;
      return {
        user: {
          id,
          team_id: user.team ?? IDS.teamId,
          name: user.name.toLowerCase().replaceAll(" ", "."),
          real_name: user.name,
          deleted: false,
          is_bot: user.bot ?? false,
          profile: { real_name: user.name, display_name: "", email },
          ...user.extra,
        },
      };
    },
    "conversations.info"({ channel: id }) {
      const { kind, name, user, shared, member, archived, extra } = channelOf(id);
      need(`${SCOPE_PREFIX[kind]}:read`);
      const details = {
        name,
        is_channel: true,
        is_private: kind === "private",
        is_member: member !== false,
        is_shared: shared === true,
        is_ext_shared: shared === true,
        is_pending_ext_shared: shared === "pending",
      };
      const common = {
        id,
        is_im: kind === "dm",
        is_archived: archived ?? false,
        context_team_id: IDS.teamId,
      };
      return { channel: { ...common, ...(kind === "dm" ? { user } : details), ...extra } };
    },
    "conversations.history": (args) => page(history(enter(args.channel, "read")).reverse(), args),
    "conversations.replies"(args) {
      const channel = enter(args.channel, "read");
      const parent = find(channel, args.ts);
      if (!parent) throw new SlackError("thread_not_found");
      return page(
        thread(channel, parent.ts).filter((each) => each !== parent),
        args,
        parent,
      );
    },
    "chat.postMessage"(args) {
      if (!isFalse(args.unfurl_links) || !isFalse(args.unfurl_media))
        violations.push("chat.postMessage must set unfurl_links and unfurl_media to false");
      check("chat.postMessage", args);
      const channel = enter(args.channel, "write");
      const { text = "", blocks, metadata, thread_ts } = args;
      const author = {
        user: IDS.botUserId,
        bot_id: IDS.botId,
        app_id: IDS.appId,
        team: IDS.teamId,
      };
      const message = add({ channel, text, blocks, metadata, thread_ts, ...author });
      return { channel, ts: message.ts, message: view(message, true) };
    },
    "chat.update"(args) {
      check("chat.update", args);
      const message = own(args, "cant_update_message");
      message.text = args.text ?? message.text;
      // Text without blocks removes the old blocks. Metadata stays unless it is replaced.
      message.blocks = args.blocks as Node[] | undefined;
      message.metadata = (args.metadata as SlackMessage["metadata"]) ?? message.metadata;
      message.edited = { user: IDS.botId, ts: nextTs() };
      return {
        channel: message.channel,
        ts: message.ts,
        text: message.text,
        message: view(message, true),
      };
    },
    "chat.delete"(args) {
      messages.splice(messages.indexOf(own(args, "cant_delete_message")), 1);
      return { channel: args.channel, ts: args.ts };
    },
    "chat.postEphemeral"(args) {
      check("chat.postEphemeral", args);
      const channel = enter(args.channel, "write");
      const { user = "", text = "" } = args;
      if (!users.has(user)) throw new SlackError("user_not_in_channel");
      ephemerals.push({ ...args, channel, user, text });
      return { message_ts: nextTs() };
    },
  };

  return {
    users,
    channels,
    scopes,
    messages,
    ephemerals,
    paging,
    methods,
    add,
    thread,
    history,
    nextTs,
  };
}
