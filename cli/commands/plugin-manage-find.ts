import type { Client } from "../../core/api/client.ts";
import type { Installation, PluginVersion, Review } from "../../core/plugins/installation.ts";
import { lastPrepared } from "../../core/plugins/review.ts";
import { CommandError } from "../errors.ts";

function fullNameOf({ repo, pluginId }: Installation): string {
  return `${repo}/${pluginId}`;
}

export async function findPlugin(server: Client, given: string): Promise<Installation> {
  const name = given.trim().toLowerCase();
  const { installations } = await server.call("listPlugins");
  const found = installations.filter((each) => [each.pluginId, fullNameOf(each)].includes(name));
  if (found.length > 1)
    throw new CommandError(`Say which one: ${found.map(fullNameOf).join(" or ")}.`);
  if (!found[0]) throw new CommandError(`There is no plugin ${given}. See \`rove plugin list\`.`);
  return found[0];
}

export function chooseVersion(plugin: Installation, given: string | undefined): PluginVersion {
  const { pluginId, versions } = plugin;
  const found = given
    ? versions.find(({ version }) => version === given.replace(/^v/i, ""))
    : (lastPrepared(plugin) ?? versions[0]);
  if (found) return found;
  const known = versions.map(({ version }) => version).join(", ");
  throw new CommandError(`${pluginId} has no version ${given}. It has ${known}.`);
}

export async function fetchReview(
  server: Client,
  name: string,
  version: string | undefined,
): Promise<Review> {
  const plugin = await findPlugin(server, name);
  const params = { id: plugin.id, digest: chooseVersion(plugin, version).digest };
  return server.call("reviewPlugin", { params });
}
