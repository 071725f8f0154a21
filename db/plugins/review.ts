import { addressesOf, isGranted, partFor } from "../../core/plugins/configuration.ts";
import { compareManifests } from "../../core/plugins/difference.ts";
import type { Review } from "../../core/plugins/installation.ts";
import { type Manifest, skillsOf } from "../../core/plugins/manifest.ts";
import { meaningOf, piecesOf } from "../../core/plugins/review.ts";
import type { Db } from "../database.ts";
import { whyVersionGated } from "./activation.ts";
import type { Keyring } from "./active.ts";
import { noSuchVersion, type Prepared, readInstallation, readPrepared, readRow } from "./read.ts";
import { whyNotReady } from "./readiness.ts";

/** The model reads a skill's reference files too, so they are compared along with the skills. */
function withReferences({ manifest, references }: Prepared): Manifest {
  const files = references.flatMap(({ skill, files }) =>
    files.map(({ path, text }) => ({ name: `${skill}/${path}`, markdown: text.trimEnd() })),
  );
  return { ...manifest, skills: [...manifest.skills, ...files] };
}

export async function readReview(
  db: Db,
  keyring: Keyring,
  roveUrl: string,
  { id, digest }: { id: string; digest: string },
): Promise<Review> {
  // First, so that its revision is never newer than what is shown with it.
  const installation = await readInstallation(db, id);
  const version = installation.versions.find((each) => each.digest === digest);
  if (!version) throw noSuchVersion();
  const row = await readRow(db, id);
  const prepared = await readPrepared(db, id, digest);
  const { manifest, checks, leftOut, provenance } = prepared;
  const { name, description, category } = manifest;
  const { activeDigest } = installation;
  const active =
    activeDigest && activeDigest !== digest && (await readPrepared(db, id, activeDigest));
  const part = partFor(manifest, row.configuration);
  const skillNames = skillsOf(manifest).map((skill) => skill.name);
  return {
    ...{ installation, version, name, description, category, checks, leftOut },
    publisher: provenance.publisher,
    files: provenance.files,
    contents: piecesOf(prepared).map((piece) => ({ kind: piece.kind, name: piece.name })),
    differences: active ? compareManifests(withReferences(active), withReferences(prepared)) : null,
    permissions: manifest.capabilities.map((capability) => ({
      capability,
      meaning: meaningOf(manifest, capability),
      isGranted: isGranted(manifest, part, capability),
    })),
    settings: manifest.settings.map((setting) => ({
      ...setting,
      value: part.values.find(({ key }) => key === setting.key)?.value,
    })),
    secrets: manifest.secrets.map((secret) => {
      const binding = part.secrets.find(({ key }) => key === secret.key);
      return {
        ...secret,
        sentTo: addressesOf(manifest, secret.key),
        source: binding?.source ?? null,
        variable: binding?.source === "environment" ? binding.name : null,
      };
    }),
    channel: manifest.channel
      ? { ingressUrl: `${roveUrl}/api/channels/${id}/events`, access: part.channelAccess ?? null }
      : null,
    whyNotReady: await whyNotReady(db, keyring, row, manifest, skillNames),
    whyGated: (await whyVersionGated(db, row, prepared)) ?? null,
  };
}
