import type { Bundle } from "../../core/api/skills.ts";
import { Refusal } from "../../core/errors.ts";
import type { Actor } from "../../core/people.ts";
import type { Db } from "../database.ts";
import { changeLibrary, switchSkills } from "./change.ts";
import { listBundles, listSkills, requireSkills } from "./read.ts";

async function requireBundle(db: Db, name: string): Promise<Bundle> {
  const bundle = (await listBundles(db)).find((each) => each.name === name);
  if (!bundle) throw new Refusal(404, `There is no bundle named ${name}.`);
  return bundle;
}

export function createBundle(db: Db, by: Actor, name: string, skills: string[]): Promise<Bundle> {
  return changeLibrary(db, by, async (tx, note) => {
    await tx
      .insertInto("bundles")
      .values({ name })
      .onConflict((conflict) => conflict.doNothing())
      .returning("name")
      .executeTakeFirstOrThrow(() => new Refusal(409, `There is already a bundle named ${name}.`));
    note("created the bundle", name);
    return changeBundle(tx, by, name, { add: skills, drop: [] });
  });
}

/** It takes differences, so that two admins' changes to one bundle both hold. */
export function changeBundle(
  db: Db,
  by: Actor,
  name: string,
  { enabled, add, drop }: { enabled?: boolean; add: string[]; drop: string[] },
): Promise<Bundle> {
  return changeLibrary(db, by, async (tx, note) => {
    const before = await requireBundle(tx, name);
    await requireSkills(tx, [...add, ...drop]);
    const members = new Set(before.skills);
    const added = [...new Set(add)].filter((skill) => !members.has(skill));
    const dropped = [...new Set(drop)].filter((skill) => members.has(skill));
    if (added.length > 0) {
      const rows = added.map((skill) => ({ skill, bundle: name }));
      await tx.insertInto("bundleSkills").values(rows).execute();
    }
    if (dropped.length > 0) {
      await tx
        .deleteFrom("bundleSkills")
        .where("bundle", "=", name)
        .where("skill", "in", dropped)
        .execute();
    }
    for (const skill of added) note(`put the skill “${skill}” in the bundle`, name);
    for (const skill of dropped) note(`took the skill “${skill}” out of the bundle`, name);
    if (enabled === !before.enabled) {
      await tx.updateTable("bundles").set({ enabled }).where("name", "=", name).execute();
      note(`switched ${enabled ? "on" : "off"} the bundle`, name);
    }
    return requireBundle(tx, name);
  });
}

/** Tidying up must not hand the model a skill, so one that only this bundle held back is switched off. */
export function removeBundle(db: Db, by: Actor, name: string): Promise<void> {
  return changeLibrary(db, by, async (tx, note) => {
    const members = await listSkills(tx, (await requireBundle(tx, name)).skills);
    const freed = members.filter(({ active, bundles }) => !active && bundles.length === 1);
    await tx.deleteFrom("bundles").where("name", "=", name).execute();
    note("removed the bundle", name);
    await switchSkills(
      tx,
      by,
      freed.map((skill) => skill.name),
      { enabled: false },
    );
  });
}
