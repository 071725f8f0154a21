import { type Client, createClient } from "../core/api/client.ts";
import type { RouteName } from "../core/api/routes.ts";
import { Refusal } from "../core/errors.ts";
import { Origin } from "../core/settings.ts";
import { CommandError, Unreachable } from "./errors.ts";
import { savedOrigin, savedToken } from "./logins.ts";

const DEFAULT_ORIGIN = "http://localhost:3000";
const CALL_TIMEOUT_MS = 30_000;

/** The API's client, with every failure put into a sentence. */
export type Server = Client & { origin: string };

/** The address that was given, else ROVE_URL, else the latest login's, else this machine's. */
export async function chooseOrigin(given?: string): Promise<string> {
  const text = given ?? (process.env.ROVE_URL?.trim() || (await savedOrigin()) || DEFAULT_ORIGIN);
  const { data, error } = Origin.safeParse(text);
  if (!error) return data;
  const name = given === undefined ? "ROVE_URL" : "Rove's address";
  throw new CommandError(`${name} ${error.issues[0]?.message}.`);
}

/** Reaches Rove with ROVE_TOKEN, or else with the token that this same origin issued. */
export async function connect(): Promise<Server> {
  const origin = await chooseOrigin();
  const given = process.env.ROVE_TOKEN?.trim();
  const token = given || (await savedToken(origin));
  if (!token) throw new CommandError(`You are not signed in to ${origin}; run \`rove login\`.`);
  const name = given ? "ROVE_TOKEN" : "your saved token";
  const advice = given ? "replace it, or unset it and run `rove login`" : "run `rove login`";
  if (!/^[!-~]+$/.test(token)) {
    throw new CommandError(`There are stray characters in ${name}; ${advice}.`);
  }
  return serverAt(origin, token, `${origin} does not accept ${name}; ${advice}.`);
}

export function serverAt(origin: string, token?: string, ifUnauthorized?: string): Server {
  const client = createClient(origin, token ? { authorization: `Bearer ${token}` } : {});

  function explain(error: unknown): never {
    if (error instanceof Refusal) {
      throw error.status === 401 && ifUnauthorized ? new Refusal(401, ifUnauthorized) : error;
    }
    if (error instanceof SyntaxError) throw notRove(origin);
    throw unreachable(origin, error);
  }

  const call = (name: RouteName, input?: object): Promise<unknown> =>
    client.call(name, { signal: AbortSignal.timeout(CALL_TIMEOUT_MS), ...input }).catch(explain);
  const open = (name: RouteName, input?: object): Promise<Response> =>
    client.open(name, input).catch(explain);

  return { ...client, call, open, origin } as Server;
}

export function notRove(origin: string): CommandError {
  return new CommandError(`${origin} does not answer like Rove; check the address.`);
}

/** Names the cause of a failed request or a broken stream. */
export function unreachable(origin: string, error: unknown): Unreachable {
  const cause = (error instanceof Error && error.cause) || error;
  const { code, message } = cause as NodeJS.ErrnoException;
  const detail = code === "ECONNREFUSED" ? "nothing is listening there" : message || code;
  return new Unreachable(`Cannot reach Rove at ${origin}: ${detail}.`);
}
