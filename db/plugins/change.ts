import { randomUUID } from "node:crypto";
import { sql, type Updateable } from "kysely";
import { Refusal } from "../../core/errors.ts";
import type { JsonObject } from "../../core/json.ts";
import { maskWith } from "../../core/masking.ts";
import type { Actor } from "../../core/people.ts";
import { applyChange, partFor } from "../../core/plugins/configuration.ts";
import type { Choice, ConfigurationChange, Seen } from "../../core/plugins/installation.ts";
import type { Db, Tx } from "../database.ts";
import type { Keys } from "../models.ts";
import { readSecrets } from "../secrets.ts";
import type { Tables } from "../tables.ts";
import { putSecrets } from "../vault.ts";
import { vaultOwnerOf } from "./active.ts";
import { lockPlugins } from "./lock.ts";
import {
  type InstallationRow,
  noSuchVersion,
  readInstallation,
  readOutlines,
  readPrepared,
  readRow,
} from "./read.ts";

/** What a write leaves to do once it has committed: void the approvals of tools from these `sources`. */
export type Written = Seen & { pluginId: string; sources: string[] };

/** `change` and `facts` are for the audit log, where the plugin's id follows the change. */
export type Write = Updateable<Tables["pluginInstallations"]> & {
  change: string;
  facts?: JsonObject;
};

export function refuseStale(row: InstallationRow, { revision }: Seen): void {
  if (row.revision !== revision)
    throw new Refusal(409, "This plugin was changed meanwhile. Look at it again.");
}

async function listToolSources(tx: Tx, row: InstallationRow): Promise<string[]> {
  // While it is not active, its id may be another repository's plugin's.
  if (!row.activeDigest) return [];
  const servers = await tx
    .selectFrom("mcpServers")
    .select("name")
    .where("installationId", "=", row.id)
    .execute();
  return [row.pluginId, ...servers.map(({ name }) => name)];
}

async function dropUnusedSecrets(tx: Tx, row: InstallationRow): Promise<void> {
  const used = [...row.configuration.secrets, ...(row.activeConfiguration?.secrets ?? [])];
  await tx
    .deleteFrom("vault")
    .where("owner", "=", vaultOwnerOf(row.id))
    .where(sql<boolean>`name <> all(${used.map(({ name }) => name)})`)
    .execute();
}

/** Every write goes through here, so that none can miss the check of the revision, its rotation or the audit. */
export function changeInstallation(
  db: Db,
  by: Actor | undefined,
  seen: Seen,
  work: (tx: Tx, row: InstallationRow) => Promise<Write>,
): Promise<Written> {
  return db.transact(async (tx) => {
    await lockPlugins(tx);
    const row = await readRow(tx, seen.id);
    refuseStale(row, seen);
    const { id, pluginId, repo } = row;
    const revision = randomUUID();
    const update = tx.updateTable("pluginInstallations").where("id", "=", id);
    // First, so that whoever holds the installation finishes before anything of it changes.
    await update.set({ revision }).execute();
    const sources = await listToolSources(tx, row);
    const { change, facts, ...columns } = await work(tx, row);
    const after = await update
      .set({ ...columns, revision })
      .returningAll()
      .executeTakeFirstOrThrow();
    await dropUnusedSecrets(tx, after);
    tx.audit({ kind: "settings.plugin", by, details: { change, name: pluginId, repo, ...facts } });
    return { id, revision, pluginId, sources };
  });
}

export function configure(
  db: Db,
  keys: Keys,
  by: Actor,
  change: ConfigurationChange,
): Promise<Written> {
  return changeInstallation(db, by, change, async (tx, row) => {
    const { manifest } = await readPrepared(tx, row.id, change.digest);
    const { configuration, stored } = applyChange(manifest, row.configuration, change);
    await putSecrets(tx, keys.secret, vaultOwnerOf(row.id), stored);
    const mask = maskWith(await readSecrets(tx, keys));
    for (const [key, value] of Object.entries(change.values))
      if (typeof value === "string" && mask(value) !== value)
        throw new Refusal(
          400,
          `values.${key}: It holds a secret, and the model can read settings.`,
        );
    return {
      configuration: JSON.stringify(configuration),
      change: `configured version ${manifest.version} of the plugin`,
      facts: {
        grants: change.grants,
        secrets: Object.keys(change.secrets),
        ...(change.channelAccess && { approvers: change.channelAccess.admins }),
      },
    };
  });
}

/** A secret that only this version used goes with it. */
export function prune(db: Db, by: Actor, choice: Choice): Promise<Written> {
  return changeInstallation(db, by, choice, async (tx, { id, configuration }) => {
    const { versions } = await readInstallation(tx, id);
    const pruned = versions.find(({ digest }) => digest === choice.digest);
    if (!pruned) throw noSuchVersion();
    if (pruned.activatedAt)
      throw new Refusal(409, `Version ${pruned.version} is or has been active, so it is kept.`);
    await tx
      .updateTable("pluginVersions")
      .set({ manifest: null, contents: null })
      .where("digest", "=", choice.digest)
      .execute();
    const outlines = await readOutlines(tx, id);
    const used = new Set(outlines.flatMap((each) => partFor(each, configuration).secrets));
    const secrets = configuration.secrets.filter((binding) => used.has(binding));
    return {
      configuration: JSON.stringify({ ...configuration, secrets }),
      change: `pruned version ${pruned.version} of the plugin`,
    };
  });
}
