import { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { HttpTarget } from "../../core/mcp.ts";
import type { GuardedFetch } from "../guarded-fetch.ts";
import { until } from "../until.ts";
import { Failure } from "./failure.ts";
import { DROPPED, failureOfFetch, watched } from "./fetch.ts";
import { mendMessage, mendResponse } from "./mend.ts";
import {
  deniesSession,
  deniesToken,
  failureOf,
  isLost,
  type Refused,
  readRefused,
} from "./refusal.ts";
import type { Exchange, Wire } from "./session.ts";

/** Gives the OAuth token to use, if there is one. `refused` is one that the server has just turned down. */
export type Bearer = (refused?: string) => Promise<string | undefined>;

/** For the handshake and notifications, which have no deadline of their own. */
const BRIEF_MS = 10_000;
/** The SDK has long parsed a stream's last piece by then. */
const PARSED_MS = 50;
/** Some servers end the stream of announcements at once, and the SDK would ask again every second. */
const LISTEN_EVERY_MS = 30_000;

// The SDK does not say which request a fetch is for, and lets one whose stream broke wait for its timeout.
const exchanges = new AsyncLocalStorage<Exchange & { isPosted?: boolean }>();

export function httpWire(target: HttpTarget, guarded: GuardedFetch, bearer: Bearer): Wire {
  /** A request whose token is refused was not taken in, so it is sent again with a renewed one. */
  async function authorized(
    url: string | URL,
    init: RequestInit,
    signal: AbortSignal,
  ): Promise<Response> {
    const send = (token: string | undefined): Promise<Response> => {
      const headers = new Headers(init.headers);
      if (token) headers.set("authorization", `Bearer ${token}`);
      return guarded(url, { ...init, headers, signal }).catch((error: unknown) => {
        throw failureOfFetch(error);
      });
    };
    if (target.token) return send(target.token);
    const token = await until(signal, bearer());
    const response = await send(token);
    if (response.status !== 401 || !token || init.method !== "POST") return response;
    const refused = await readRefused(response, init.body);
    const renewed = deniesToken(refused) && (await until(signal, bearer(token)));
    return renewed ? send(renewed) : new Response(refused.text, response);
  }

  /** A tool's own failure can read like a forgotten session. A ping, which runs no tool, cannot. */
  async function hasEnded(
    refused: Refused,
    url: string | URL,
    init: RequestInit,
    signal: AbortSignal,
  ): Promise<boolean> {
    if (!new Headers(init.headers).has("mcp-session-id")) return false;
    const { status } = refused.response;
    if (!refused.isCall)
      return status === 404 || (status === 400 && /session|not initialized/i.test(refused.text));
    if (!deniesSession(refused)) return false;
    const body = JSON.stringify({ jsonrpc: "2.0", id: randomUUID(), method: "ping" });
    const brief = AbortSignal.any([signal, AbortSignal.timeout(BRIEF_MS)]);
    const response = await authorized(url, { ...init, body }, brief).catch(() => undefined);
    if (response?.status !== status) {
      await response?.body?.cancel().catch(() => {});
      return false;
    }
    const ping = await readRefused(response, body);
    return deniesSession(ping) && ping.said === refused.said;
  }

  function follow(exchange: Exchange, response: Response): Response {
    const bounded = watched(response, (why) => {
      const lose = (): void => exchange.fail(new Failure("lost", why));
      if (why !== DROPPED) return lose();
      // A stream with event ids is resumed, which asks for the answer and does not repeat the request.
      setTimeout(() => exchange.lastEventId ?? lose(), PARSED_MS);
    });
    return mendResponse(bounded);
  }

  async function resume(
    exchange: Exchange,
    url: string | URL,
    init: RequestInit,
  ): Promise<Response> {
    const headers = new Headers(init.headers);
    headers.set("last-event-id", exchange.lastEventId ?? "");
    const response = await authorized(url, { ...init, headers }, exchange.over).catch(
      () => undefined,
    );
    if (response?.ok) return follow(exchange, response);
    exchange.fail(new Failure("lost", DROPPED));
    // To the SDK, this means that there is no stream to try again.
    return new Response(null, { status: 405 });
  }

  let listenAt = 0;
  async function listen(
    url: string | URL,
    init: RequestInit,
    signal: AbortSignal,
  ): Promise<Response> {
    await sleep(Math.max(0, listenAt - performance.now()), undefined, { signal });
    listenAt = performance.now() + LISTEN_EVERY_MS;
    return watched(await authorized(url, init, signal));
  }

  const fetch: GuardedFetch = async (url, init = {}) => {
    const exchange = exchanges.getStore();
    const closing = init.signal ? [init.signal] : [];
    if (init.method === "GET")
      return exchange ? resume(exchange, url, init) : listen(url, init, AbortSignal.any(closing));
    // Later posts on its behalf are its cancellation, or replies to the server's own requests.
    const own =
      exchange && !exchange.isPosted ? Object.assign(exchange, { isPosted: true }) : undefined;
    const signal = AbortSignal.any([...closing, own?.over ?? AbortSignal.timeout(BRIEF_MS)]);
    const response = await authorized(url, init, signal);
    if (response.ok) return own ? follow(own, response) : watched(response);
    const refused = await readRefused(response, init.body);
    if (await hasEnded(refused, url, init, signal))
      throw new Failure(
        "session-ended",
        `It does not keep its sessions (HTTP ${response.status}).`,
      );
    if (refused.isCall && refused.isAnswer && !isLost(refused) && !deniesToken(refused))
      return new Response(mendMessage(refused.text), {
        headers: { "content-type": "application/json" },
      });
    throw failureOf(refused, target.token !== "");
  };

  const transport = new StreamableHTTPClientTransport(new URL(target.url), { fetch });
  return {
    transport,
    carry: (exchange, send) => exchanges.run(exchange, send),
    async end() {
      await until(AbortSignal.timeout(1000), transport.terminateSession()).catch(() => {});
      await transport.close();
    },
  };
}
