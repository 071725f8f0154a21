import { isDeepStrictEqual } from "node:util";
import { type Selectable, sql } from "kysely";
import { Refusal } from "../../core/errors.ts";
import { partFor } from "../../core/plugins/configuration.ts";
import type { Installation, Outline, PluginVersion } from "../../core/plugins/installation.ts";
import type { Manifest } from "../../core/plugins/manifest.ts";
import type { Db } from "../database.ts";
import type { Tables } from "../tables.ts";
import type { Contents } from "./tables.ts";

export type InstallationRow = Selectable<Tables["pluginInstallations"]>;

/** A version that has not been pruned. */
export type Prepared = Omit<Contents, "skills"> & { digest: string; manifest: Manifest };

function noSuchInstallation(): Refusal {
  return new Refusal(404, "There is no such plugin. It may have been removed.");
}

export function noSuchVersion(): Refusal {
  return new Refusal(404, "This plugin has no such version.");
}

export function readRow(db: Db, id: string): Promise<InstallationRow> {
  return db
    .selectFrom("pluginInstallations")
    .selectAll()
    .where("id", "=", id)
    .executeTakeFirstOrThrow(noSuchInstallation);
}

export async function readPrepared(db: Db, id: string, digest: string): Promise<Prepared> {
  const { manifest, contents } = await db
    .selectFrom("pluginVersions")
    .select(["manifest", "contents"])
    .where("installationId", "=", id)
    .where("digest", "=", digest)
    .executeTakeFirstOrThrow(noSuchVersion);
  if (!manifest || !contents)
    throw new Refusal(409, "This version was pruned. Prepare its release again to use it.");
  const { skills, ...rest } = contents;
  return { ...rest, digest, manifest: { ...manifest, skills } };
}

/** Of every version that has not been pruned. */
export async function readOutlines(db: Db, id: string): Promise<Outline[]> {
  const rows = await db
    .selectFrom("pluginVersions")
    .select("manifest")
    .where("installationId", "=", id)
    .execute();
  return rows.flatMap(({ manifest }) => manifest ?? []);
}

type Named = { installationId: string; name: string; version: PluginVersion };

async function listVersions(db: Db, only?: string): Promise<Named[]> {
  const all = db
    .selectFrom("pluginVersions")
    .innerJoin("pluginPins", "pluginPins.digest", "pluginVersions.digest")
    .select(["pluginPins.digest", "version", "format", "tag", "commit", "assetId"])
    .select(["installationId", "name", "preparedAt", "activatedAt"])
    .select(sql<boolean>`manifest is null`.as("isPruned"))
    .orderBy(sql`string_to_array(version, '.')::numeric[]`, "desc");
  const rows = await (only ? all.where("installationId", "=", only) : all).execute();
  return rows.map(({ installationId, name, assetId, preparedAt, activatedAt, ...row }) => ({
    installationId,
    name,
    version: {
      ...row,
      assetId: assetId === null ? null : Number(assetId),
      preparedAt: preparedAt.toISOString(),
      activatedAt: activatedAt?.toISOString() ?? null,
    },
  }));
}

/** The one named, or else all. */
export async function listInstallations(db: Db, only?: string): Promise<Installation[]> {
  const all = db
    .selectFrom("pluginInstallations")
    .innerJoin("pluginSources", "pluginSources.repo", "pluginInstallations.repo")
    .leftJoin("pluginVersions", "digest", "activeDigest")
    .selectAll("pluginInstallations")
    .select(["approved", "manifest"])
    .orderBy("pluginId")
    .orderBy("pluginSources.repo");
  const rows = await (only ? all.where("id", "=", only) : all).execute();
  const byInstallation = Map.groupBy(await listVersions(db, only), (each) => each.installationId);
  return rows.map((row) => {
    const { id, revision, repo, pluginId, activeDigest, manifest } = row;
    const named = byInstallation.get(id) ?? [];
    const versions = named.map(({ version }) => version);
    const [earlier] = versions
      .filter(({ digest, activatedAt }) => activatedAt && digest !== activeDigest)
      .sort((a, b) => (String(a.activatedAt) < String(b.activatedAt) ? 1 : -1));
    return {
      ...{ id, revision, repo, pluginId, activeDigest, versions },
      name: manifest?.name ?? named[0]?.name ?? pluginId,
      isSourceApproved: row.approved,
      rollbackDigest: (activeDigest && earlier?.digest) ?? null,
      hasPendingChanges:
        manifest !== null &&
        !isDeepStrictEqual(partFor(manifest, row.configuration), row.activeConfiguration),
    };
  });
}

export async function readInstallation(db: Db, id: string): Promise<Installation> {
  const [installation] = await listInstallations(db, id);
  if (!installation) throw noSuchInstallation();
  return installation;
}
