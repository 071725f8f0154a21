import { isIP } from "node:net";
import { accountRoutes } from "../core/api/accounts.ts";
import { Refusal } from "../core/errors.ts";
import { plural } from "../core/text.ts";
import {
  addressGroup,
  countAttempt,
  isKnownAddress,
  refundAttempt,
  rememberAddress,
} from "../db/attempts.ts";
import type { Db } from "../db/database.ts";
import type { Exchange } from "./handlers.ts";
import { sealedCookie } from "./sealed-cookie.ts";
import type { Services } from "./services.ts";

/** How many failed attempts one key may gather in 15 minutes. */
export type Limit = { key: string; max: number };

export function clientIp({ request }: Exchange): string {
  // Behind a proxy this comes from a header, which may hold a port or anything else.
  const ip = request.ip.replace(/^::ffff:(?=.*\.)|%.*$/g, "").replace(/^([\d.]+):\d+$/, "$1");
  return isIP(ip) ? ip : "0.0.0.0";
}

export function clientAddress(db: Db, exchange: Exchange): Promise<string> {
  return addressGroup(db, clientIp(exchange));
}

export async function spend(db: Db, { reply }: Exchange, { key, max }: Limit): Promise<void> {
  const { count, leftMs } = await countAttempt(db, key);
  if (count <= max) return;
  await refundAttempt(db, key);
  const seconds = Math.max(1, Math.ceil(leftMs / 1000));
  reply.header("retry-after", seconds);
  throw new Refusal(
    429,
    `Too many attempts. Try again in ${plural(Math.ceil(seconds / 60), "minute")}.`,
  );
}

/**
 * Runs an attempt that gives undefined when it fails. It is counted first, so that parallel guesses
 * cannot overrun a limit, and refunded unless it was tried and failed.
 */
export async function limited<T>(
  db: Db,
  exchange: Exchange,
  limits: Limit[],
  attempt: () => Promise<T | undefined>,
): Promise<T | undefined> {
  const spent: string[] = [];
  let failed = false;
  try {
    for (const limit of limits) {
      await spend(db, exchange, limit);
      spent.push(limit.key);
    }
    const result = await attempt();
    failed = result === undefined;
    return result;
  } finally {
    if (!failed) for (const key of spent) await refundAttempt(db, key);
  }
}

const BROWSER_COOKIE = {
  name: "rove-browser",
  path: accountRoutes.signIn.path,
  seconds: 90 * 86_400,
};

/**
 * Strangers use up only their own address's share. Many of them can use up the account's, but that
 * never applies at an address from which the account has signed in before. And a browser that has
 * signed in before carries a sealed cookie, with which it has an allowance that nobody else can touch.
 */
export async function limitedSignIn<T>(
  services: Services,
  exchange: Exchange,
  email: string,
  attempt: () => Promise<T | undefined>,
): Promise<{ result: T | undefined; cookies: string[] }> {
  const { db } = services;
  const { request } = exchange;
  const cookie = sealedCookie<{ id: string; email: string }>(services, BROWSER_COOKIE);
  const browser = cookie.read(request);
  const address = await clientAddress(db, exchange);
  const limits = [
    { key: `sign-in ${email} from ${browser?.email === email ? browser.id : address}`, max: 10 },
  ];
  if (browser?.email !== email && !(await isKnownAddress(db, email, address))) {
    limits.push({ key: `sign-in from ${address}`, max: 30 }, { key: `sign-in ${email}`, max: 100 });
  }
  const result = await limited(db, exchange, limits, attempt);
  if (result === undefined) return { result, cookies: [] };
  await rememberAddress(db, email, address);
  const isBrowser = request.headers["sec-fetch-site"] !== undefined;
  return { result, cookies: isBrowser ? [cookie.write({ id: crypto.randomUUID(), email })] : [] };
}
