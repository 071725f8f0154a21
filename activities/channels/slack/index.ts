/** Slack's libraries load only once Slack is set up. */

import { errorOutline } from "../../../core/errors.ts";
import { SLACK, type SlackAdapter, type SlackSetup } from "../../../core/slack.ts";
import { readSlack } from "../../../db/channels/slack.ts";
import type { Basics } from "../../services.ts";
import type { OpenMessenger } from "../messenger.ts";
import type { Slack } from "./client.ts";
import { keepListening } from "./listen.ts";

export const openSlack: OpenMessenger = async (basics, connection) => {
  const setup = connection === SLACK ? await readSlack(basics.db, basics.keys.secret) : undefined;
  if (!setup) return undefined;
  return (await import("./messenger.ts")).createSlackMessenger(basics, setup);
};

export function createSlackAdapter(basics: Basics): SlackAdapter {
  /** Nobody waits for these, so a failure can only be logged. */
  async function attempt(setup: SlackSetup, work: (slack: Slack) => Promise<void>): Promise<void> {
    try {
      await work((await import("./client.ts")).slackOf(basics, setup));
    } catch (error) {
      basics.log.warn({ error: errorOutline(error) }, "A request to Slack failed");
    }
  }
  return {
    check: async (secrets) => (await import("./check.ts")).checkTokens(basics.settings, secrets),
    meet: (setup, guestId) =>
      attempt(setup, async (slack) => (await import("./lookups.ts")).learnProfile(slack, guestId)),
    whisper: (setup, whisper) =>
      attempt(setup, async (slack) => (await import("./send.ts")).whisper(slack, whisper)),
    listen: (receive, signal) => keepListening(basics, receive, signal),
  };
}
