import type { ChannelActivities, Place } from "../../core/channels.ts";
import type { SlackAdapter } from "../../core/slack.ts";
import { listWaitingThreads } from "../../db/channels/arrivals.ts";
import { listDelivering } from "../../db/channels/deliveries.ts";
import type { Basics, Feature } from "../services.ts";
import { deliver } from "./delivery.ts";
import { takeArrival } from "./intake.ts";
import type { OpenMessenger } from "./messenger.ts";
import { openSignedChannel } from "./signed.ts";
import { createSlackAdapter, openSlack } from "./slack/index.ts";

const KINDS: OpenMessenger[] = [openSlack, openSignedChannel];

const open: OpenMessenger = async (basics, connection) =>
  (await Promise.all(KINDS.map((kind) => kind(basics, connection)))).find(Boolean);

export type Channels = Feature<ChannelActivities> & { adapter: SlackAdapter } & {
  refreshDestination(place: Place): Promise<unknown>;
};

export function createChannels(basics: Basics): Channels {
  const { db, workflows, notifications, draining } = basics;
  // Events are written in many places, and none of them has to remember the channels.
  notifications.on(
    "delivery",
    (id = "") => void workflows.wakeJob({ kind: "delivery", id }),
    draining,
  );
  return {
    activities: {
      takeArrival: (conversationId) => takeArrival(basics, open, conversationId),
      deliver: (conversationId) => deliver(basics, open, conversationId),
    },
    adapter: createSlackAdapter(basics),
    listDue: async () => [
      ...(await listWaitingThreads(db)).map((id) => ({ kind: "intake", id }) as const),
      ...(await listDelivering(db)).map((id) => ({ kind: "delivery", id }) as const),
    ],
    refreshDestination: async (place) => (await open(basics, place.connection))?.refresh?.(place),
  };
}
