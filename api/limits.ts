/** How much one caller may ask for. docs/configuration.md states these limits. */
import type { FastifyInstance, FastifyRequest } from "fastify";
import ipaddr from "ipaddr.js";
import { type RouteName, routes } from "../core/api/routes.ts";
import { Refusal } from "../core/errors.ts";
import { plural } from "../core/text.ts";
import { countAttempt } from "../db/attempts.ts";
import type { Db } from "../db/database.ts";
import { hasMessage, hasResume } from "../db/repeats.ts";
import { clientIp } from "./attempts.ts";
import type { Exchange } from "./handlers.ts";
import { RATE_SECONDS, Rate } from "./rate.ts";
import type { Services } from "./services.ts";

/** Nothing that decides, stops, deletes or freezes belongs here. */
const STARTS_WORK = new Set<RouteName>([
  "createConversation",
  "sendMessage",
  "resumeTurn",
  "uploadAttachment",
  "runAction",
  "startResume",
  "reviseProposal",
  "retryProposal",
  "runSchedule",
  "searchKnowledge",
  "createToken",
]);

/** The open routes that a neighbour at the same address, or behind the same proxy, must not use up. */
const NOT_BY_ADDRESS = new Set<RouteName>([
  // A 429 would take the replica out of rotation. Callers at one time share one probe instead.
  ...(["getHealth", "getReady"] as const),
  // These count failed attempts.
  ...(["signIn", "recover", "finishSso"] as const),
  // These are signed, and bring denials and repeats.
  ...(["receiveSlackEvent", "receiveSlackClick"] as const),
  ...(["receiveChannelEvent", "receiveGitHubEvent", "receiveAlert"] as const),
]);

/** Large answers, which count among the streams. */
const DOWNLOADS = new Set<RouteName>(["exportAudit", "exportConversation", "downloadAttachment"]);

/** A reader may take nothing for this many keep-alives. */
const PATIENCE = 4;

export type Limits = {
  /** Refuses a valid request that is past a rate. */
  admit(name: RouteName, exchange: Exchange): Promise<void>;
  /** Counts an answer among its caller's streams for as long as its connection holds it. */
  admitStream(exchange: Exchange): void;
};

function refuse({ reply }: Exchange, seconds: number, cause: string): never {
  reply.header("retry-after", seconds);
  throw new Refusal(429, `${cause} Wait ${plural(seconds, "second")}.`);
}

/** One IPv6 subscriber has a whole /64. */
function networkOf(ip: string): string {
  return ipaddr.parse(ip).toByteArray().slice(0, 8).join(".");
}

async function isRepeat(db: Db, name: RouteName, request: FastifyRequest): Promise<boolean> {
  const { caller, params, body } = request as FastifyRequest<{
    Params: { id: string };
    Body: { requestId?: string };
  }>;
  if (!caller) return false;
  if (name === "startResume") return hasResume(db, caller.id, params.id);
  if (name !== "sendMessage" || body.requestId === undefined) return false;
  return hasMessage(db, caller.id, params.id, body.requestId);
}

export function createLimits(app: FastifyInstance, { db, settings, log }: Services): Limits {
  const { ROVE_RATE_LIMIT: maxRate, ROVE_STREAM_LIMIT: maxStreams } = settings;
  const work = new Rate(maxRate, log, (personId, count) =>
    countAttempt(db, `work by ${personId}`, { count, seconds: RATE_SECONDS }),
  );
  // Strangers cause no write, so each replica counts them by itself.
  const strangers = new Rate(maxRate, log);
  const streams = new Map<string | undefined, number>();

  // Whatever a reader has not taken stays in memory. A handler that is only slow has written nothing.
  app.addHook("onRequest", (_request, { raw }, done) => {
    raw.setTimeout(PATIENCE * settings.ROVE_KEEPALIVE_SECONDS * 1000, () => {
      if (raw.writableLength > 0) raw.destroy();
    });
    done();
  });

  function admitStream(exchange: Exchange): void {
    const { request, reply } = exchange;
    if (maxStreams === 0 || reply.raw.destroyed) return;
    const id = request.caller?.id;
    const count = streams.get(id) ?? 0;
    if (count >= maxStreams)
      refuse(exchange, 5, `You have ${plural(count, "stream")} open, which is the limit.`);
    streams.set(id, count + 1);
    reply.raw.once("close", () => streams.set(id, (streams.get(id) ?? 1) - 1));
  }

  async function admit(name: RouteName, exchange: Exchange): Promise<void> {
    const { request } = exchange;
    if (DOWNLOADS.has(name)) admitStream(exchange);
    if (request.caller && STARTS_WORK.has(name)) {
      const seconds = work.take(request.caller.id);
      if (seconds > 0 && !(await isRepeat(db, name, request)))
        refuse(exchange, seconds, `You may start ${plural(maxRate, "thing")} a minute.`);
    }
    if (routes[name].access === "open" && !NOT_BY_ADDRESS.has(name)) {
      const seconds = strangers.take(`${name} ${networkOf(clientIp(exchange))}`);
      if (seconds > 0)
        refuse(exchange, seconds, `One address may ask this ${plural(maxRate, "time")} a minute.`);
    }
  }

  return { admit, admitStream };
}
