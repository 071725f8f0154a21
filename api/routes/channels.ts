import type { channelRoutes } from "../../core/api/channels.ts";
import { dismissUndelivered, listUndelivered } from "../../db/channels/deliveries.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";
import { readEvent } from "../signed-channel/read.ts";
import { storeEvent } from "../signed-channel/store.ts";

export function channelHandlers(services: Services): Handlers<typeof channelRoutes> {
  const { db } = services;
  return {
    async receiveChannelEvent({ params, request, reply }) {
      const isNew = await storeEvent(services, await readEvent(services, params.id, request));
      return reply.code(isNew ? 202 : 200).send();
    },

    listUndelivered: ({ query }) => listUndelivered(db, query),

    async dismissUndelivered({ params }) {
      await dismissUndelivered(db, params.id);
      return {};
    },
  };
}
