import { lookup } from "node:dns/promises";
import { isIP, type LookupFunction } from "node:net";
import { buildConnector, Client, fetch, type RequestInit as Outgoing } from "undici";
import { Refusal } from "../core/errors.ts";
import { excerpt } from "../core/text.ts";
import { type AddressRules, fixedAddresses, whyRefused } from "./addresses.ts";

export type GuardedFetch = (url: string | URL, init?: RequestInit) => Promise<Response>;

type Guard = AddressRules & { resolve?(hostname: string): Promise<string[]> };

/** The guard turned down an address or a redirect. */
export class AddressRefused extends Refusal {
  constructor(message: string) {
    super(400, message);
  }
}

/** No connection was made. The message says why, and is fit to show. */
export class Unreachable extends Error {
  override name = "Unreachable";
}

/** The failures of requests of which no byte left. */
const unsent = new WeakSet<Error>();

function notSent(error: Error): Error {
  unsent.add(error);
  return error;
}

/** True if the request that threw this cannot have had any effect. A refused redirect came too late for that. */
export function surelyNotSent(error: unknown): boolean {
  return error instanceof Error && (unsent.has(error) || surelyNotSent(error.cause));
}

const REDIRECTS = [301, 302, 303, 307, 308];

const CAUSES: [code: RegExp, cause: string][] = [
  [/^ENOTFOUND|^EAI_/, "its name could not be looked up"],
  [/^ECONNREFUSED/, "the connection was refused"],
  [/TIMEOUT|TIMEDOUT/, "it did not answer in time"],
  [/CERT|SIGNATURE/, "its TLS certificate is not trusted"],
  [/SSL|TLS/, "the TLS handshake failed"],
  [/^bad port$/, "that port is reserved for another protocol"],
];

/** Goes by codes, because the message for a bad header quotes its value. */
function unreachable(url: URL, error: unknown): Unreachable {
  const inner = error instanceof Error && error.cause instanceof Error ? error.cause : {};
  const code = String(Reflect.get(inner, "code") ?? Reflect.get(inner, "message"));
  const cause =
    error instanceof DOMException
      ? "it did not answer in time"
      : (CAUSES.find(([pattern]) => pattern.test(code))?.[1] ?? "the request could not be made");
  const detail = /^[A-Z_]+$/.test(code) ? ` (${code})` : "";
  return new Unreachable(`Rove could not reach ${url.host}: ${cause}${detail}.`);
}

async function resolveByDns(hostname: string): Promise<string[]> {
  return (await lookup(hostname, { all: true })).map(({ address }) => address);
}

/** Hands the socket the very addresses that were checked. Sockets skip it for a literal address. */
function checkedLookup(url: URL, guard: Guard): LookupFunction {
  const { resolve = resolveByDns } = guard;
  const check = async (): Promise<string[]> => {
    const answers = fixedAddresses(url) ?? (await resolve(url.hostname));
    if (answers.length === 0) throw Object.assign(new Error("No answer"), { code: "ENOTFOUND" });
    const refusal = whyRefused(url, guard, answers);
    if (refusal) throw new AddressRefused(refusal);
    return answers;
  };
  return (_hostname, _options, done) =>
    check().then(
      (answers) =>
        done(
          null,
          answers.map((address) => ({ address, family: isIP(address) })),
        ),
      (error) => done(error, []),
    );
}

function refuseRedirect(url: URL, location: string | null): AddressRefused {
  // Its query is left out, since it may carry a token.
  const target = location === null ? null : URL.parse(location, url.href);
  const where = target ? ` to ${excerpt(target.origin + target.pathname, 200)}` : "";
  return new AddressRefused(
    `${url.host} answered with a redirect${where}, and Rove follows none. Use the final address.`,
  );
}

/**
 * A `fetch` for addresses that an admin, a manifest or a remote server supplies. It uses no proxy, and
 * after 10 seconds for connecting its only time limit is the caller's signal.
 *
 * Each request has a connection of its own. On a pooled one that the server had just closed, nobody
 * could tell whether the request arrived.
 */
export function createGuardedFetch(guard: Guard): GuardedFetch {
  return async (address, init) => {
    const refusal = whyRefused(address, guard);
    if (refusal) throw notSent(new AddressRefused(refusal));
    const url = new URL(address);
    const connect = buildConnector({
      lookup: checkedLookup(url, guard),
      allowH2: false,
      autoSelectFamily: true,
    });
    let hasConnected = false;
    const dispatcher = new Client(url.origin, {
      ...{ pipelining: 0, headersTimeout: 0, bodyTimeout: 0 },
      connect: (options, done) =>
        connect(options, (...result) => {
          hasConnected ||= !result[0];
          done(...result);
        }),
    });
    try {
      const answer = await fetch(url, { ...(init as Outgoing), dispatcher, redirect: "manual" });
      const { status, statusText, headers, body } = answer;
      if (REDIRECTS.includes(status)) {
        await body?.cancel();
        throw refuseRedirect(url, headers.get("location"));
      }
      void dispatcher.close();
      // Libraries test for the global class, which undici's own is not.
      const response = new Response(body, { status, statusText, headers: [...headers] });
      return Object.defineProperty(response, "url", { value: answer.url });
    } catch (error) {
      void dispatcher.destroy();
      const wasStopped = init?.signal?.aborted && init.signal.reason?.name !== "TimeoutError";
      if (hasConnected || wasStopped) throw error;
      const cause = error instanceof Error && error.cause;
      throw notSent(cause instanceof AddressRefused ? cause : unreachable(url, error));
    }
  };
}
