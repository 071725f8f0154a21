import type { Output } from "../../core/api/client.ts";
import type { pluginRoutes } from "../../core/api/plugins.ts";
import { Refusal } from "../../core/errors.ts";
import { piecesOf } from "../../core/plugins/review.ts";
import { listInstallations, readPrepared } from "../../db/plugins/read.ts";
import { listSources } from "../../db/plugins/sources.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function pluginHandlers(services: Services): Handlers<typeof pluginRoutes> {
  const { db, settings, installer } = services;
  const listPlugins = async (): Promise<Output<"listPlugins">> => ({
    sources: await listSources(db),
    installations: await listInstallations(db),
  });

  return {
    listPlugins,

    async reviewPlugin({ params }) {
      const { readReview } = await import("../../db/plugins/review.ts");
      return readReview(db, services, settings.ROVE_URL, params);
    },

    listPluginContents: async ({ params: { id, digest } }) => ({
      items: piecesOf(await readPrepared(db, id, digest)),
    }),

    async getPluginText({ params: { id, digest, index } }) {
      const piece = piecesOf(await readPrepared(db, id, digest))[index];
      if (!piece) throw new Refusal(404, "This version has no such piece of contents.");
      return piece;
    },

    async setPluginSource({ caller, body }) {
      await installer.setSource(caller, body);
      return listPlugins();
    },

    preparePlugin: ({ caller, body }) => installer.prepare(caller, body),
    configurePlugin: ({ caller, body }) => installer.configure(caller, body),
    activatePlugin: ({ caller, body }) => installer.activate(caller, body),
    deactivatePlugin: ({ caller, body }) => installer.deactivate(caller, body),
    prunePlugin: ({ caller, body }) => installer.prune(caller, body),

    async removePlugin({ caller, body }) {
      await installer.remove(caller, body);
      return {};
    },
  };
}
