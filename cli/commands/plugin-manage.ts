import type { Client } from "../../core/api/client.ts";
import type { Installation, PluginVersion } from "../../core/plugins/installation.ts";
import { type Format, Repo, Tag } from "../../core/plugins/release.ts";
import { findVersion } from "../../core/plugins/review.ts";
import { connect } from "../connect.ts";
import { CommandError } from "../errors.ts";
import { checked } from "../options.ts";
import { stdout } from "../terminal/screen.ts";
import { chooseVersion, findPlugin } from "./plugin-manage-find.ts";
import { printReview } from "./plugin-manage-show.ts";
import { confirm } from "./skills.ts";

type Yes = { yes?: boolean };

function done(sentence: string): void {
  stdout.line(["green", "✓ "], sentence);
}

export async function revoke(given: string, { yes }: Yes): Promise<void> {
  const repo = checked(given, Repo, given);
  const server = await connect();
  if (!yes) await confirm(`Revoke ${repo}, and deactivate its plugins?`);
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
  const { id, digest } = await server.call("preparePlugin", { body });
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

export async function deactivate(name: string, { yes }: Yes): Promise<void> {
  const server = await connect();
  const { id, revision, pluginId } = await findPlugin(server, name);
  if (!yes) await confirm(`Deactivate ${pluginId}, and void its waiting requests?`);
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

export async function remove(name: string, { yes }: Yes): Promise<void> {
  const server = await connect();
  const { id, revision, pluginId } = await findPlugin(server, name);
  if (!yes) await confirm(`Remove ${pluginId}, with its settings and secrets?`);
  await server.call("removePlugin", { body: { id, revision } });
  done(`Removed ${pluginId}.`);
}
