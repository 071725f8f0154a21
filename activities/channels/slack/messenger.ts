import { setTimeout as sleep } from "node:timers/promises";
import type { Place } from "../../../core/channels.ts";
import { isDirect, type SlackSetup } from "../../../core/slack.ts";
import type { Basics } from "../../services.ts";
import { ChannelFault, type Messenger } from "../messenger.ts";
import { SlackFault, slackOf } from "./client.ts";
import { refreshChannel } from "./lookups.ts";
import { plan } from "./plan.ts";
import { find, send, showProgress } from "./send.ts";
import { welcome } from "./welcome.ts";

const RATE_LIMIT_WAITS = 3;

export function createSlackMessenger(basics: Basics, setup: SlackSetup): Messenger {
  const slack = slackOf(basics, setup);

  async function refresh(place: Place, waits = RATE_LIMIT_WAITS): Promise<unknown> {
    if (place.tenant !== setup.workspace.teamId || isDirect(place.destination)) return undefined;
    return refreshChannel(slack, place).catch(async (error: unknown) => {
      if (!(error instanceof SlackFault && error.retryAfterMs && waits > 0)) throw error;
      await sleep(error.retryAfterMs, undefined, { signal: basics.draining });
      return refresh(place, waits - 1);
    });
  }

  const messenger: Messenger = {
    channel: "slack",
    welcome: (arrival) => welcome(slack, arrival),
    plan: (news, thread) => plan(slack, news, thread),
    send: (delivery, signal) => send(slack, delivery, signal),
    find: (delivery) => find(slack, delivery),
    showProgress: (progress) => showProgress(slack, progress),
    refresh,
  };
  if (setup.settings.enabled) return messenger;

  // What was under way waits for Slack to be turned on again, and nothing new is begun there.
  const off = (): Promise<never> =>
    Promise.reject(new ChannelFault("passing", "Slack is turned off."));
  const quiet = { ...slack, settings: { ...slack.settings, approvalsChannel: null } };
  return {
    channel: "slack",
    welcome: off,
    send: off,
    find: off,
    plan: (news, thread) => plan(quiet, news, thread),
  };
}
