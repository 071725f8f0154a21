/** Socket Mode. The client notices a dead socket by its pings; reconnecting is done here, where it can be reported. */
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { errorOutline } from "../../../core/errors.ts";
import type { Receive } from "../../../core/slack.ts";
import { noteSocketLost, noteSocketUp, readSlack } from "../../../db/channels/slack.ts";
import type { Basics } from "../../services.ts";

const MAX_WAIT_MS = 60_000;
/** A socket that lasted this long was sound, so the next is opened at once. */
const SOUND_MS = 5000;

/** Each replica keeps a socket of its own, and Slack gives each event to one of them. */
export async function keepListening(
  basics: Basics,
  receive: Receive,
  stopped: AbortSignal,
): Promise<void> {
  const { db, keys, notifications, log } = basics;
  const noteUp = (): void => void noteSocketUp(db).catch(() => {});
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
      const { holdSocket } = await import("./socket.ts");
      const problem = await holdSocket(basics, appToken, { receive, noteUp }, signal);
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
