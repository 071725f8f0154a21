/** Socket Mode. The client notices a dead socket by its pings; reconnecting is done here, where it can be reported. */
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { errorOutline } from "../../../core/errors.ts";
import type { Receive } from "../../../core/slack.ts";
import {
  noteSocketLost,
  noteSocketUp,
  readSlack,
  SOCKET_NOTE_SECONDS,
} from "../../../db/channels/slack.ts";
import type { Basics } from "../../services.ts";

const HELLO_MS = 20_000;
const MAX_WAIT_MS = 60_000;
/** A socket that lasted this long was sound, so the next is opened at once. */
const SOUND_MS = 5000;

type Envelope = { type: string; body: unknown; ack(): Promise<void> };

const KINDS: Record<string, Parameters<Receive>[0]> = { events_api: "event", interactive: "click" };

/** Each replica keeps a socket of its own, and Slack gives each event to one of them. */
export async function keepListening(
  basics: Basics,
  receive: Receive,
  stopped: AbortSignal,
): Promise<void> {
  const { db, keys, notifications, log } = basics;
  async function readAppToken(): Promise<string | undefined> {
    const { settings, secrets } = (await readSlack(db, keys.secret)) ?? {};
    return settings?.enabled ? secrets?.appToken : undefined;
  }

  for (let failures = 0; !stopped.aborted; ) {
    const changed = new AbortController();
    const signal = AbortSignal.any([stopped, changed.signal]);
    const reading = readAppToken();
    // Slack never sends a button press again, so a socket stays open through any other change.
    const recheck = (): void =>
      void Promise.all([reading, readAppToken()]).then(
        ([used, saved]) => used === saved || changed.abort(),
        () => changed.abort(),
      );
    for (const topic of ["slack", "missed"] as const) notifications.on(topic, recheck, signal);
    const since = performance.now();
    try {
      const appToken = await reading;
      if (!appToken) {
        if (!signal.aborted) await once(signal, "abort");
        continue;
      }
      const problem = await listen(basics, appToken, receive, signal);
      if (problem && !signal.aborted) {
        log.warn({ problem }, "Lost the Slack socket");
        await noteSocketLost(db, problem);
      }
    } catch (error) {
      log.warn({ error: errorOutline(error) }, "Could not listen to Slack");
    }
    failures = signal.aborted || performance.now() - since > SOUND_MS ? 0 : failures + 1;
    const waitMs = Math.min(250 * 2 ** failures, MAX_WAIT_MS);
    await sleep(waitMs, undefined, { signal }).catch(() => {});
    changed.abort();
  }
}

/** Lasts as long as one socket. Gives the cause of its end, unless Slack merely asked for a fresh one. */
async function listen(
  { db, settings, log }: Basics,
  appToken: string,
  receive: Receive,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { SocketModeClient } = await import("@slack/socket-mode");
  const { clientOptions, faultOf, SILENT } = await import("./client.ts");
  const client = new SocketModeClient({
    ...{ appToken, logger: SILENT, autoReconnectEnabled: false },
    clientOptions: clientOptions(settings),
  });
  const ended = Promise.withResolvers<string | undefined>();
  const noteUp = (): void => void noteSocketUp(db).catch(() => {});
  let timer = setTimeout(() => ended.resolve("Slack did not greet the new socket."), HELLO_MS);

  client.on("connected", () => {
    clearTimeout(timer);
    noteUp();
    timer = setInterval(noteUp, SOCKET_NOTE_SECONDS * 1000);
  });
  client.on("ws_message", (text: unknown) => {
    if (/^\{\s*"type":\s*"disconnect",\s*"reason":\s*"(warning|refresh_requested)"/.test(`${text}`))
      ended.resolve(undefined);
  });
  client.on("disconnected", () => ended.resolve("The socket closed, or stopped answering pings."));
  client.on("slack_event", ({ type, body, ack }: Envelope) => {
    const kind = KINDS[type];
    (kind ? receive(kind, body) : Promise.resolve())
      .then(() => ack())
      .catch((error: unknown) =>
        log.warn({ error: errorOutline(error) }, "A Slack event was not acknowledged"),
      );
  });
  signal.addEventListener("abort", () => ended.resolve(undefined));
  if (signal.aborted) ended.resolve(undefined);
  else client.start().catch((error: unknown) => ended.resolve(faultOf(error).message));

  const problem = await ended.promise;
  clearTimeout(timer);
  await Promise.race([client.disconnect(), sleep(2000, undefined, { ref: false })]);
  return problem;
}
