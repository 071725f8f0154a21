import { type Configuration, settingsOf, UNCONFIGURED } from "../../core/plugins/configuration.ts";
import type { ChannelAccess, Outline } from "../../core/plugins/installation.ts";
import type { SettingValues } from "../../core/plugins/settings.ts";
import type { Settings } from "../../core/settings.ts";
import type { Db } from "../database.ts";
import type { Keys } from "../models.ts";
import { readVault } from "../vault.ts";

export type ActivePlugin = {
  /** The installation's. */
  id: string;
  /** Changes with every write to the installation, and with a secret from the environment. */
  revision: string;
  repo: string;
  digest: string;
  manifest: Outline;
  /** With their defaults. */
  settings: SettingValues;
  channelAccess?: ChannelAccess;
};

/** Where secrets come from. */
export type Keyring = { keys: Pick<Keys, "secret">; settings: Pick<Settings, "pluginSecrets"> };

export function vaultOwnerOf(id: string): string {
  return `plugin ${id}`;
}

async function readActive(db: Db, only?: string): Promise<ActivePlugin[]> {
  const all = db
    .selectFrom("pluginInstallations")
    .innerJoin("pluginVersions", "digest", "activeDigest")
    .select(["id", "revision", "repo", "digest", "manifest", "activeConfiguration"])
    .orderBy("pluginId");
  const rows = await (only === undefined ? all : all.where("id", "=", only)).execute();
  return rows.flatMap(({ manifest, activeConfiguration: used, ...row }) =>
    manifest && used
      ? {
          ...row,
          manifest,
          settings: settingsOf(manifest, used),
          channelAccess: used.channelAccess,
        }
      : [],
  );
}

export function listActivePlugins(db: Db): Promise<ActivePlugin[]> {
  return readActive(db);
}

/** With `hold`, no write to the installation commits until the transaction ends. */
export async function findActivePlugin(
  db: Db,
  id: string,
  { hold = false } = {},
): Promise<ActivePlugin | undefined> {
  // On its own, because a join that waited for the lock would miss the newly active version.
  if (hold)
    await db
      .selectFrom("pluginInstallations")
      .select("id")
      .where("id", "=", id)
      .forShare()
      .execute();
  return (await readActive(db, id))[0];
}

/** By key. One whose variable is not set is absent. */
export async function resolveSecrets(
  db: Db,
  { keys, settings }: Keyring,
  id: string,
  { secrets }: Configuration,
): Promise<Record<string, string>> {
  const stored = new Map(await readVault(db, keys.secret, vaultOwnerOf(id)));
  // A key may be `constructor`.
  const resolved: Record<string, string> = Object.create(null);
  for (const { key, source, name } of secrets) {
    const value = source === "stored" ? stored.get(name) : settings.pluginSecrets[name]?.trim();
    if (value) resolved[key] = value;
  }
  return resolved;
}

/** The active version's. Even a required one is absent if its variable has been unset since. */
export async function readPluginSecrets(
  db: Db,
  keyring: Keyring,
  id: string,
): Promise<Record<string, string>> {
  const row = await db
    .selectFrom("pluginInstallations")
    .select("activeConfiguration")
    .where("id", "=", id)
    .executeTakeFirst();
  return resolveSecrets(db, keyring, id, row?.activeConfiguration ?? UNCONFIGURED);
}
