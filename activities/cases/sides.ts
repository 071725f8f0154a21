import type { Side } from "../../core/cases.ts";
import { settingsOf, UNCONFIGURED } from "../../core/plugins/configuration.ts";
import { type Manifest, skillsOf } from "../../core/plugins/manifest.ts";
import { listActivePlugins } from "../../db/plugins/active.ts";
import { findInstallation } from "../../db/proposals/read.ts";
import { listSkills } from "../../db/skills/read.ts";
import { describePlugins } from "../plugins/index.ts";
import type { Services } from "../services.ts";
import { offerSkills } from "../skills/index.ts";
import { changedLibrary, type Library, openLibrary } from "../skills/library.ts";
import type { Catalog } from "../tools/catalog.ts";

/** A side's catalog, for a model with this window. */
export type Sides = Record<Side, (windowTokens: number | null) => Catalog>;

/**
 * The catalog as it is, and as it would be with this manifest active. The whole manifest counts, and
 * not only the proposal's skill, since a release brings in whatever else was merged before it.
 */
export async function openSides(
  { db, openCatalog }: Services,
  repo: string,
  manifest: Manifest,
): Promise<Sides> {
  const [catalog, library, all, plugins, installation] = await Promise.all([
    openCatalog(),
    openLibrary(db),
    listSkills(db),
    listActivePlugins(db),
    findInstallation(db, repo, manifest.id),
  ]);
  const settings = settingsOf(manifest, installation?.configuration ?? UNCONFIGURED);
  const own = all.filter(({ plugin }) => plugin && plugin.id === installation?.id);
  // As at an activation, a skill keeps its switches.
  const coming = skillsOf(manifest, settings).flatMap((skill) => {
    const now = own.find(({ name }) => name === skill.name);
    const isOn = now?.active ?? !installation?.switchedOff.skills.includes(skill.name);
    return isOn ? { ...skill, alwaysOn: now?.alwaysOn ?? false } : [];
  });
  const leaving = own.map(({ name }) => name);
  const others = plugins.filter(({ id }) => id !== installation?.id);
  const withIt = [...others, { manifest, settings }].sort((a, b) =>
    a.manifest.id.localeCompare(b.manifest.id),
  );

  const side =
    (skills: Library, active: typeof withIt): Sides[Side] =>
    (windowTokens) =>
      catalog.with(
        offerSkills({ ...skills, windowOf: async () => windowTokens }),
        describePlugins(active),
      );
  return {
    present: side(library, plugins),
    proposed: side(changedLibrary(library, leaving, coming), withIt),
  };
}
