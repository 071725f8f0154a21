/** A channel plugin's messenger: plain text, posted as JSON to the manifest's address. */
import { z } from "zod";
import type { StoredEvent } from "../../core/events.ts";
import {
  describeRequest,
  describeSleep,
  MAX_ANSWER_LENGTH,
} from "../../core/plugins/signed-channel.ts";
import { head } from "../../core/text.ts";
import type { News } from "../../db/channels/news.ts";
import { findActivePlugin, readPluginSecrets } from "../../db/plugins/active.ts";
import { AddressRefused, createGuardedFetch, surelyNotSent } from "../guarded-fetch.ts";
import { endingAfter } from "./last-reply.ts";
import { ChannelFault, type OpenMessenger } from "./messenger.ts";

/** What to say of an event, if anything. Nothing can be rewritten here, so only what matters is sent. */
function textOf(event: StoredEvent, news: News, roveUrl: string): string | undefined {
  const turn = news.turns.find(({ id }) => id === event.turnId);
  switch (event.type) {
    case "message.added": {
      const isLast = turn && endingAfter(event, turn);
      const { role, text } = event.message;
      return role === "assistant" && isLast ? head(text, MAX_ANSWER_LENGTH) : undefined;
    }
    case "approval.changed": {
      const { id, digest, status, asleepUntil } = event.approval;
      const before = turn?.events
        .flatMap((each) => (each.type === event.type && each.seq < event.seq ? each.approval : []))
        .findLast((each) => each.id === id);
      if (asleepUntil)
        return before?.asleepUntil === asleepUntil
          ? undefined
          : describeSleep(event.approval, asleepUntil);
      const isNew = status === "pending" && (before?.status !== status || before.digest !== digest);
      return isNew ? describeRequest(event.approval, roveUrl) : undefined;
    }
    case "notice.added":
      return event.path ? `${event.text} ${roveUrl}${event.path}` : event.text;
    case "tool.finished":
      return event.status === "unknown"
        ? `Outcome unknown: ${event.tool} may or may not have happened, and was not run again.`
        : undefined;
    case "turn.finished": {
      if (turn?.errand || event.reason === "answered") return undefined;
      if (event.reason === "cancelled") return "The turn was stopped.";
      const onward = news.resumable
        ? `The tool of approval ${news.resumable} has run, and will not run again. An admin of this channel can answer resume to carry on.`
        : "Send a message to carry on.";
      return `${event.error ?? "Rove has taken as many steps as one turn may."} ${onward}`;
    }
    default:
      return undefined;
  }
}

const NOTHING_DONE = [429, 503];
const MAX_RETRY_AFTER_SECONDS = 3600;

function faultOf({ status, headers }: Response): ChannelFault {
  const message = `The channel answered with status ${status}.`;
  if (!NOTHING_DONE.includes(status))
    return new ChannelFault(status >= 400 && status < 500 ? "lasting" : "doubtful", message);
  const seconds = Math.min(Number(headers.get("retry-after")), MAX_RETRY_AFTER_SECONDS);
  return new ChannelFault("passing", message, seconds > 0 ? seconds * 1000 : undefined);
}

export const openSignedChannel: OpenMessenger = async (basics, connection) => {
  const { db, settings } = basics;
  const isPlugin = z.guid().safeParse(connection).success;
  const plugin = isPlugin ? await findActivePlugin(db, connection) : undefined;
  const { channelAccess: access, manifest: { channel } = {} } = plugin ?? {};
  if (!plugin || !channel || !access) return undefined;
  const { url, secret, fields } = channel.outgoing;

  return {
    channel: "plugin",

    welcome: async ({ tenant, destination, text }) =>
      tenant === access.tenant && access.destinations.includes(destination) ? { text } : undefined,

    plan: (news, thread) =>
      news.events.flatMap((event) => {
        const text = textOf(event, news, settings.ROVE_URL);
        if (!thread || !text?.trim()) return [];
        const kinds = { "message.added": "reply", "approval.changed": "approval" } as const;
        const kind = kinds[event.type as keyof typeof kinds] ?? "notice";
        return { kind, destination: thread.destination, thread: thread.thread, payload: { text } };
      }),

    async send({ destination, thread, payload }, signal) {
      if (!access.destinations.includes(destination))
        throw new ChannelFault("lasting", "The destination is no longer allowed.");
      const token = (await readPluginSecrets(db, basics, connection))[secret];
      // A new version's secret must not go to the old one's address.
      if ((await findActivePlugin(db, connection))?.revision !== plugin.revision)
        throw new ChannelFault("passing", "The plugin changed meanwhile.");
      if (!token) throw new ChannelFault("passing", `The secret ${secret} has no value.`);
      const response = await createGuardedFetch(basics)(url, {
        method: "POST",
        signal,
        headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
        body: JSON.stringify({
          [fields.destination]: destination,
          [fields.thread]: thread,
          [fields.text]: payload.text,
        }),
      }).catch((error: unknown) => {
        // A redirect is refused too, but only after the reply has arrived.
        if (error instanceof AddressRefused)
          throw new ChannelFault(surelyNotSent(error) ? "lasting" : "doubtful", error.message);
        throw surelyNotSent(error)
          ? new ChannelFault("passing", "The channel could not be reached.")
          : new ChannelFault("doubtful", "The channel's answer did not come.");
      });
      await response.body?.cancel().catch(() => {});
      if (!response.ok) throw faultOf(response);
      return null;
    },
  };
};
