import { once } from "node:events";
import type { FastifyInstance, FastifyReply } from "fastify";
import { errorOutline } from "../core/errors.ts";
import type { Topic } from "../db/notifications.ts";
import type { Identify } from "./access.ts";
import type { Exchange } from "./handlers.ts";
import type { Limits } from "./limits.ts";
import type { Services } from "./services.ts";

export type Feed = {
  format: "events" | "lines";
  topic: Topic;
  heard?(...detail: string[]): void;
  /** Gives what is new. It is called at once, after each notification, and again while there is `more`. */
  pull(): Promise<{ text: string; more?: boolean }>;
};

export type Follow = (exchange: Exchange, feed: Feed) => Promise<FastifyReply>;

const FORMATS = {
  events: { type: "text/event-stream; charset=utf-8", keepAlive: ": keep-alive\n\n" },
  lines: { type: "text/plain; charset=utf-8", keepAlive: "\n" },
};

/** A feed may note each notification until it has pulled it, so a reader may fall only this far behind. */
export const MAX_UNREAD = 50_000;

export function serverSentEvent(data: object, id?: number): string {
  return `${id === undefined ? "" : `id: ${id}\n`}data: ${JSON.stringify(data)}\n\n`;
}

/**
 * Streams pull from Postgres only as fast as their reader takes, so a slow reader holds one pull.
 * One ends when its caller loses access or anything goes wrong, and the reader then reconnects.
 */
export function createFollow(
  app: FastifyInstance,
  { notifications, settings, log }: Services,
  identify: Identify,
  limits: Limits,
): Follow {
  const open = new Set<AbortController>();
  app.addHook("preClose", async () => {
    for (const stream of open) stream.abort();
  });

  return async ({ request, reply }, feed) => {
    limits.admitStream({ request, reply });
    const { type, keepAlive } = FORMATS[feed.format];
    const stream = new AbortController();
    const { signal } = stream;
    const response = reply.hijack().raw;
    const bell = new EventTarget();
    // Access may have ended between the request's own check and this stream's listening.
    const due = { pull: true, recheck: true, keepAlive: false };
    let unread = 0;
    const ring = (reasons: Partial<typeof due>): void => {
      Object.assign(due, reasons);
      bell.dispatchEvent(new Event("ring"));
    };
    const write = async (text: string): Promise<void> => {
      if (text && !signal.aborted && !response.write(text))
        await once(response, "drain", { signal });
    };

    open.add(stream);
    response.on("close", () => stream.abort());
    // An orderly end would wait behind what the reader has not taken.
    signal.addEventListener("abort", () =>
      response.writableNeedDrain ? response.destroy() : response.end(),
    );
    if (response.destroyed) stream.abort();
    notifications.on("missed", () => stream.abort(), signal);
    notifications.on("access", () => ring({ recheck: true }), signal);
    notifications.on(
      feed.topic,
      (...detail) => {
        if (++unread > MAX_UNREAD) return stream.abort();
        feed.heard?.(...detail);
        ring({ pull: true });
      },
      signal,
    );
    const timer = setInterval(
      () => ring({ recheck: true, keepAlive: true }),
      settings.ROVE_KEEPALIVE_SECONDS * 1000,
    );
    response.writeHead(200, {
      "content-type": type,
      "cache-control": "no-store, no-transform",
      "x-accel-buffering": "no",
    });
    response.flushHeaders();

    try {
      while (!signal.aborted) {
        if (!Object.values(due).includes(true)) await once(bell, "ring", { signal });
        const now = { ...due };
        Object.assign(due, { pull: false, recheck: false, keepAlive: false });
        if (now.recheck && (await identify(request))?.role !== request.caller?.role) break;
        if (now.keepAlive) await write(keepAlive);
        if (!now.pull) continue;
        const { text, more = false } = await feed.pull();
        due.pull ||= more;
        if (!more) unread = 0;
        await write(text);
      }
    } catch (error) {
      if (!signal.aborted) log.warn({ error: errorOutline(error) }, "A stream ended early");
    } finally {
      clearInterval(timer);
      open.delete(stream);
      stream.abort();
    }
    return reply;
  };
}
