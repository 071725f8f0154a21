import type { Client } from "../../core/api/client.ts";
import type { GitHub } from "./github.ts";

type Rove = { api: Client };

export type Config = {
  /** `acme/<the plugin's id>` unless given. */
  repo?: string;
  values?: Record<string, string | boolean>;
  /** A text is a stored value. */
  secrets?: Record<string, string | { source: "environment"; name: string } | { source: "remove" }>;
  /** All that the manifest asks for, unless given. */
  grants?: string[];
  channelAccess?: { tenant: string; users: string[]; admins?: string[]; destinations: string[] };
};

const repos = new WeakMap<GitHub, Map<string, ReturnType<GitHub["createRepo"]>>>();

/** A manifest with only the required fields, and then `more`. */
export function manifestOf(id: string, version = "1.0.0", more = {}) {
  const name = id[0].toUpperCase() + id.slice(1);
  const about = { id, name, version, category: "agent", description: "" };
  return { schemaVersion: 1, apiVersion: 1, ...about, ...more };
}

/** The stand-in's repository of that name, made on first use. */
export function repoOf(github: GitHub, name: string) {
  const made = repos.get(github) ?? new Map();
  repos.set(github, made);
  if (!made.has(name)) made.set(name, github.createRepo(name, { files: { "README.md": name } }));
  return made.get(name) as ReturnType<GitHub["createRepo"]>;
}

/** Commits the manifest and publishes it as `v<version>`. */
export function releasePlugin(github: GitHub, manifest, repo = `acme/${manifest.id}`) {
  const tag = `v${manifest.version}`;
  repoOf(github, repo).commit({ "rove-plugin.json": JSON.stringify(manifest) });
  repoOf(github, repo).release({ tag });
  return { repo, tag };
}

/** Releases, approves and prepares. Gives `{id, revision, digest}`. */
export async function preparePlugin({ api }: Rove, github: GitHub, manifest, repo?: string) {
  const body = releasePlugin(github, manifest, repo);
  await api.call("setPluginSource", { body: { repo: body.repo, approved: true } });
  return api.call("preparePlugin", { body });
}

/** Releases, approves, prepares, configures and activates. Call it again with a new version to update. */
export async function installPlugin(rove: Rove, github: GitHub, manifest, config: Config = {}) {
  const { repo, values = {}, grants = manifest.capabilities ?? [], channelAccess } = config;
  const secrets = Object.fromEntries(
    Object.entries(config.secrets ?? {}).map(([key, value]) => [
      key,
      typeof value === "string" ? { source: "stored" as const, value } : value,
    ]),
  );
  const prepared = await preparePlugin(rove, github, manifest, repo);
  const { digest } = prepared;
  const body = { ...prepared, values, secrets, grants, channelAccess };
  const configured = await rove.api.call("configurePlugin", { body });
  return {
    ...(await rove.api.call("activatePlugin", { body: { ...configured, digest } })),
    digest,
  };
}
