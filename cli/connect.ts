import { hostname } from "node:os";
import { type Client, createClient } from "../core/api/client.ts";
import type { RouteName } from "../core/api/routes.ts";
import { Refusal } from "../core/errors.ts";
import { isLoopback, Origin } from "../core/settings.ts";
import { excerpt } from "../core/text.ts";
import { CommandError, Unreachable } from "./errors.ts";
import type { LaptopServer } from "./laptop/server.ts";
import { savedPlaces, savedToken } from "./logins.ts";
import { stderr } from "./terminal/screen.ts";
import { dataFolder } from "./workspace/places.ts";

const DEFAULT_ORIGIN = "http://localhost:3000";
const CALL_TIMEOUT_MS = 30_000;

/** The API's client, with every failure put into a sentence. */
export type Server = Client & { origin: string };

/** A server that the caller is signed in to, which may be the one on this machine. */
export type Connection = Server & { laptop?: LaptopServer };

const isNamedByEnvironment = (): boolean =>
  Boolean(process.env.ROVE_URL?.trim() || process.env.ROVE_TOKEN?.trim());

export async function isConfigured(): Promise<boolean> {
  return isNamedByEnvironment() || Object.values(await savedPlaces()).some(Boolean);
}

/** The data folder of the server on this machine, if that is the one to use. */
export async function chooseLaptop(): Promise<string | undefined> {
  if (isNamedByEnvironment()) return undefined;
  const { latest, laptop } = await savedPlaces();
  return latest || !laptop ? undefined : dataFolder();
}

/** People type an address as a browser shows it. Only loopback goes without HTTPS. */
function withScheme(address: string): string {
  const secure = `https://${address}`;
  if (address.includes("://") || !URL.canParse(secure)) return address;
  return isLoopback(secure) ? `http://${address}` : secure;
}

/** The address that was given, else ROVE_URL, else the latest login's, else this machine's. */
export async function chooseOrigin(given?: string): Promise<string> {
  const text =
    given === undefined
      ? process.env.ROVE_URL?.trim() || (await savedPlaces()).latest || DEFAULT_ORIGIN
      : withScheme(given);
  const { data, error } = Origin.safeParse(text);
  if (!error) return data;
  const name = given === undefined ? "ROVE_URL" : "Rove's address";
  throw new CommandError(`${name} ${error.issues[0]?.message}.`);
}

/** Reaches Rove with ROVE_TOKEN, or else with the token that this same origin issued. */
export async function connect(): Promise<Connection> {
  const folder = await chooseLaptop();
  if (folder !== undefined) return reachLaptop(await openLaptop(folder));
  if (!(await isConfigured()))
    throw new CommandError(
      "No server is set up; run `rove login URL`, or `rove` in a terminal to start one here.",
    );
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

/** For one command, which the server outlasts only while another terminal uses it. */
export async function openLaptop(folder: string): Promise<LaptopServer> {
  const laptop = await (await import("./laptop/server.ts")).LaptopServer.open(folder);
  if (laptop.wasStarted)
    stderr.line(["dim", "Started Rove on this machine until this command ends."]);
  return laptop;
}

export async function reachLaptop(laptop: LaptopServer): Promise<Connection> {
  const advice = "You are not signed in to Rove on this machine; run `rove` in a terminal.";
  const token = await savedToken(laptop);
  if (!token) throw new CommandError(advice);
  return { ...serverAt(laptop, token, advice), laptop };
}

/** What this terminal's token is called in the web app. */
export function terminalName(): string {
  return excerpt(`Terminal on ${hostname()}`, 100);
}

export function serverAt(
  place: string | Pick<LaptopServer, "origin" | "isThere">,
  token?: string,
  ifUnauthorized?: string,
): Server {
  const origin = typeof place === "string" ? place : place.origin;
  const client = createClient(origin, token ? { authorization: `Bearer ${token}` } : {});

  function explain(error: unknown): never {
    if (error instanceof Refusal) {
      throw error.status === 401 && ifUnauthorized ? new Refusal(401, ifUnauthorized) : error;
    }
    if (error instanceof SyntaxError) throw notRove(origin);
    throw unreachable(origin, error);
  }

  async function send<T>(request: () => Promise<T>): Promise<T> {
    // Once the laptop's server has died, any program can take its port.
    if (typeof place !== "string" && !place.isThere())
      throw new Unreachable(`Cannot reach Rove at ${origin}: it has stopped.`);
    return request().catch(explain);
  }

  const call = (name: RouteName, input?: object): Promise<unknown> =>
    send(() => client.call(name, { signal: AbortSignal.timeout(CALL_TIMEOUT_MS), ...input }));
  const open = (name: RouteName, input?: object): Promise<Response> =>
    send(() => client.open(name, input));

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
