import { randomUUID } from "node:crypto";
import { Refusal } from "../../core/errors.ts";
import type { Actor } from "../../core/people.ts";
import { UNCONFIGURED } from "../../core/plugins/configuration.ts";
import type { Seen } from "../../core/plugins/installation.ts";
import type { Release } from "../../core/plugins/release.ts";
import { type Db, now, type Tx } from "../database.ts";
import { changeInstallation, type Written } from "./change.ts";
import { lockPlugins } from "./lock.ts";
import { refuseUnapproved } from "./sources.ts";
import type { Contents } from "./tables.ts";

/** Ties the version to this release for good, or refuses a release that differs from the one it is tied to. */
async function pin(tx: Tx, release: Release): Promise<void> {
  const { repo, digest, format, tag, commit, assetId } = release;
  const { id: pluginId, version } = release.manifest;
  const pins = await tx
    .selectFrom("pluginPins")
    .selectAll()
    .where((eb) => eb("digest", "=", digest).or(eb.and({ repo, pluginId, version })))
    .execute();
  for (const pinned of pins) {
    if (pinned.repo !== repo)
      throw new Refusal(409, `These very bytes already belong to the repository ${pinned.repo}.`);
    const difference = [
      pinned.format !== format && `in the format ${pinned.format}`,
      pinned.tag !== tag && `from the tag ${pinned.tag}`,
      pinned.digest !== digest && "with other contents",
      pinned.commit !== commit && `from the commit ${pinned.commit.slice(0, 12)}`,
      pinned.assetId !== (assetId?.toString() ?? null) && "from another upload of its asset",
    ].find(Boolean);
    if (difference)
      throw new Refusal(
        409,
        `Version ${version} of ${pluginId} was first prepared ${difference}. A version never changes, so release a new one.`,
      );
  }
  if (pins.length > 0) return;
  await tx
    .insertInto("pluginPins")
    .values({ digest, repo, pluginId, version, format, tag, commit, assetId })
    .execute();
}

async function findOrAdd(tx: Tx, repo: string, pluginId: string): Promise<Seen> {
  const found = await tx
    .selectFrom("pluginInstallations")
    .select(["id", "revision"])
    .where((eb) => eb.and({ repo, pluginId }))
    .executeTakeFirst();
  if (found) return found;
  const seen = { id: randomUUID(), revision: randomUUID() };
  await tx
    .insertInto("pluginInstallations")
    .values({ ...seen, repo, pluginId, configuration: JSON.stringify(UNCONFIGURED) })
    .execute();
  return seen;
}

/** A release that is already there changes nothing. A pruned one gets its payload back. */
export function storeRelease(db: Db, by: Actor | undefined, release: Release): Promise<Written> {
  const { repo, digest, releaseId, references, leftOut, provenance, checks } = release;
  const { skills, ...outline } = release.manifest;
  const contents: Contents = { skills, releaseId, references, leftOut, provenance, checks };
  const payload = { manifest: JSON.stringify(outline), contents: JSON.stringify(contents) };
  return db.transact(async (tx) => {
    await lockPlugins(tx);
    await refuseUnapproved(tx, repo);
    await pin(tx, release);
    const seen = await findOrAdd(tx, repo, outline.id);
    const stored = await tx
      .insertInto("pluginVersions")
      .values({ digest, installationId: seen.id, name: outline.name, ...payload })
      .onConflict((conflict) =>
        conflict
          .column("digest")
          .doUpdateSet({ ...payload, preparedAt: now })
          .where("pluginVersions.manifest", "is", null),
      )
      .returning("digest")
      .executeTakeFirst();
    if (!stored) return { ...seen, pluginId: outline.id, sources: [] };
    const change = `prepared version ${outline.version} of the plugin`;
    return changeInstallation(tx, by, seen, async () => ({ change, facts: { digest } }));
  });
}
