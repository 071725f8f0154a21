import type { FastifyInstance, FastifyRequest } from "fastify";
import { operationRoutes } from "../core/api/operations.ts";
import type { Access } from "../core/api/route.ts";
import { Refusal } from "../core/errors.ts";
import type { Caller, Channel } from "../core/people.ts";
import { ownOrigins } from "../core/settings.ts";
import { fingerprint } from "../db/crypto.ts";
import { findPerson } from "../db/people.ts";
import { findTokenHolder } from "../db/tokens.ts";
import type { Services } from "./services.ts";
import type { SignIns } from "./sign-ins.ts";

/** `tokenId` is absent for a cookie. */
export type Identity = Caller & { tokenId?: string };

export type Identify = (request: FastifyRequest) => Promise<Identity | undefined>;

declare module "fastify" {
  interface FastifyContextConfig {
    access?: Access;
  }
  interface FastifyRequest {
    caller: Identity | undefined;
    admittedAt: number;
  }
  interface FastifyInstance {
    /** Every route that was added, by whatever means. */
    routeTable: { method: string; url: string; access: Access }[];
  }
}

/** Other schemes are left alone, as a proxy in front may ask for its own. */
function bearerOf(authorization: string | undefined): string | undefined {
  return authorization?.match(/^Bearer +(.*)$/i)?.[1];
}

export function createIdentify({ db }: Services, signIns: SignIns): Identify {
  return async ({ headers: { authorization, cookie } }) => {
    const token = bearerOf(authorization);
    if (token !== undefined) return findTokenHolder(db, token);
    const id = cookie && (await signIns.findPersonId(cookie));
    const person = id ? await findPerson(db, id) : undefined;
    return person && { ...person, channel: "web" };
  };
}

/** The channel of someone who is not signed in yet. Browsers send `Origin` with every write. */
export function channelOf({ headers }: FastifyRequest): Channel {
  return headers.origin === undefined ? "api" : "web";
}

/** `ROVE_METRICS_TOKEN` is nobody's, and opens this one route. */
function isScraper(
  { routeOptions, headers }: FastifyRequest,
  settings: Services["settings"],
): boolean {
  const token = settings.ROVE_METRICS_TOKEN;
  if (!token || routeOptions.url !== operationRoutes.getMetrics.path) return false;
  return fingerprint(bearerOf(headers.authorization) ?? "") === fingerprint(token);
}

const SLOW_BODY_MS = 100;

/** A route that does not say who may call it stops the server from starting. */
export function guardRoutes(
  app: FastifyInstance,
  { settings }: Services,
  identify: Identify,
): void {
  const origins = ownOrigins(settings.ROVE_URL);
  app.decorate("routeTable", []);
  app.decorateRequest("caller");
  app.decorateRequest("admittedAt", 0);

  app.addHook("onRoute", ({ method, url, config }) => {
    const access = config?.access;
    if (!access) throw new Error(`${method} ${url} does not declare who may call it`);
    for (const each of [method].flat()) app.routeTable.push({ method: each, url, access });
  });

  async function admit(request: FastifyRequest): Promise<void> {
    request.admittedAt = performance.now();
    if (request.is404) return;
    const { access } = request.routeOptions.config;
    const { origin } = request.headers;
    const writes = request.method !== "GET" && request.method !== "HEAD";
    if (writes && origin !== undefined && !origins.includes(origin)) {
      throw new Refusal(
        403,
        `The request's Origin is not ${settings.ROVE_URL}. Open Rove there, or correct ROVE_URL.`,
      );
    }
    if (access === "open" || isScraper(request, settings)) return;
    const caller = await identify(request);
    if (!caller) throw new Refusal(401, "Sign in first, or send a valid token.");
    if (writes && origin === undefined && !caller.tokenId)
      throw new Refusal(403, "A write that uses the sign-in cookie needs an Origin header.");
    if (access === "admin" && caller.role !== "admin")
      throw new Refusal(403, "Only an admin can do this.");
    if (access === "approver" && caller.role === "member")
      throw new Refusal(403, "Only an admin or an approver can do this.");
    request.caller = caller;
  }

  // Before the body is read, and again if it was slow: a request held open must not outlive its access.
  app.addHook("onRequest", admit);
  app.addHook("preHandler", async (request) => {
    if (performance.now() - request.admittedAt > SLOW_BODY_MS) await admit(request);
  });
}
