import { AsyncLocalStorage } from "node:async_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { extractWWWAuthenticateParams } from "@modelcontextprotocol/sdk/client/auth.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { isJsonObject, parseJson } from "../../core/json.ts";
import type { HttpTarget } from "../../core/mcp.ts";
import type { GuardedFetch } from "../guarded-fetch.ts";
import { Failure, until } from "./failure.ts";
import { DROPPED, failureOfFetch, watched } from "./fetch.ts";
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

async function failureOf(
  response: Response,
  hadSession: boolean,
  hasToken: boolean,
): Promise<Failure> {
  const { status } = response;
  const text = await watched(response).text();
  const { resourceMetadataUrl, scope, error } = extractWWWAuthenticateParams(response);
  if (status === 401 || (status === 403 && error === "insufficient_scope")) {
    if (hasToken) return new Failure("not-sent", `It refused the token (HTTP ${status}).`);
    const challenge = { resourceMetadataUrl: resourceMetadataUrl?.href, scope };
    const what = status === 401 ? "sign in" : "sign in again, with more access";
    return new Failure("not-sent", `It needs an admin to ${what}.`, { challenge });
  }
  // The specification says 404, and servers modelled on the reference one say 400.
  if (hadSession && (status === 404 || (status === 400 && /session|not initialized/i.test(text))))
    return new Failure("session-ended", `It does not keep its sessions (HTTP ${status}).`);
  const body = parseJson(text);
  const said = isJsonObject(body) && (isJsonObject(body.error) ? body.error : body).message;
  const hint =
    status === 404 || status === 405
      ? " Check that the address is its Streamable HTTP endpoint."
      : "";
  return new Failure(
    status >= 500 || status === 408 ? "lost" : "not-sent",
    `It answered HTTP ${status}.${hint}${typeof said === "string" ? ` It said: ${said}` : ""}`,
  );
}

export function httpWire(target: HttpTarget, guarded: GuardedFetch, bearer: Bearer): Wire {
  /** A 401 means that the request was not taken in, so it is sent again with a renewed token. */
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
    const renewed = await until(signal, bearer(token));
    if (!renewed) return response;
    await response.body?.cancel();
    return send(renewed);
  }

  function follow(exchange: Exchange, response: Response): Response {
    return watched(response, (why) => {
      const lose = (): void => exchange.fail(new Failure("lost", why));
      if (why !== DROPPED) return lose();
      // A stream with event ids is resumed, which asks for the answer and does not repeat the request.
      setTimeout(() => exchange.lastEventId ?? lose(), PARSED_MS);
    });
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
    throw await failureOf(
      response,
      new Headers(init.headers).has("mcp-session-id"),
      target.token !== "",
    );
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
