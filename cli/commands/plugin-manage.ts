import type { Client } from "../../core/api/client.ts";
import type { Installation, PluginVersion } from "../../core/plugins/installation.ts";
import { type Format, Repo, Tag } from "../../core/plugins/release.ts";
import { findVersion } from "../../core/plugins/review.ts";
import { confirm } from "../confirm.ts";
import { connect } from "../connect.ts";
import { CommandError } from "../errors.ts";
import type { Yes } from "../options.ts";
import { checked } from "../options.ts";
import { done, stdout } from "../terminal/screen.ts";
import { patiently } from "../terminal/spinner.ts";
import { chooseVersion, findPlugin } from "./plugin-manage-find.ts";
import { printReview } from "./plugin-manage-show.ts";

export async function revoke(given: string, options: Yes): Promise<void> {
  const repo = checked(given, Repo, given);
  const server = await connect();
  await confirm(options, `Revoke ${repo}, and deactivate its plugins?`);
  await server.call("setPluginSource", { body: { repo, approved: false } });
  done(`Revoked ${repo}. None of its plugins is active.`);
}

export async function prepare(
  repo: string,
  tag: string,
  { format, json }: { format: Format; json?: boolean },
): Promise<void> {
  const body = { repo: checked(repo, Repo, repo), tag: checked(tag, Tag, tag), format };
  const server = await connect();
  const { id, digest } = await patiently("Fetching the release", (signal) =>
    server.call("preparePlugin", { body, signal }),
  );
  const review = await server.call("reviewPlugin", { params: { id, digest } });
  return json ? stdout.json(review) : printReview(review);
}

async function switchTo(
  server: Client,
  { id, revision, pluginId }: Installation,
  { digest, version }: PluginVersion,
): Promise<void> {
  await server.call("activatePlugin", { body: { id, revision, digest } });
  done(`${pluginId} ${version} is active.`);
}

export async function activate(name: string, version: string): Promise<void> {
  const server = await connect();
  const plugin = await findPlugin(server, name);
  await switchTo(server, plugin, chooseVersion(plugin, version));
}

export async function rollBack(name: string): Promise<void> {
  const server = await connect();
  const plugin = await findPlugin(server, name);
  const earlier = findVersion(plugin, plugin.rollbackDigest);
  if (!plugin.activeDigest)
    throw new CommandError(`${name} is not active. Use \`rove plugin activate\`.`);
  if (!earlier) throw new CommandError(`No other version of ${name} has been active.`);
  await switchTo(server, plugin, earlier);
}

export async function deactivate(name: string, options: Yes): Promise<void> {
  const server = await connect();
  const { id, revision, pluginId } = await findPlugin(server, name);
  await confirm(options, `Deactivate ${pluginId}, and void its waiting requests?`);
  await server.call("deactivatePlugin", { body: { id, revision } });
  done(`${pluginId} is not active.`);
}

export async function prune(name: string, given: string): Promise<void> {
  const server = await connect();
  const plugin = await findPlugin(server, name);
  const { digest, version } = chooseVersion(plugin, given);
  await server.call("prunePlugin", { body: { id: plugin.id, revision: plugin.revision, digest } });
  done(`Pruned ${plugin.pluginId} ${version}.`);
}

export async function remove(name: string, options: Yes): Promise<void> {
  const server = await connect();
  const { id, revision, pluginId } = await findPlugin(server, name);
  await confirm(options, `Remove ${pluginId}, with its settings and secrets?`);
  await server.call("removePlugin", { body: { id, revision } });
  done(`Removed ${pluginId}.`);
}
