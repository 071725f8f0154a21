import { sql } from "kysely";
import { Refusal } from "../../core/errors.ts";
import type { Actor } from "../../core/people.ts";
import type { Skill } from "../../core/skills/skill.ts";
import type { Db, Tx } from "../database.ts";
import { changeLibrary, writeSkill } from "./change.ts";
import { listSkills } from "./read.ts";

/** A sentence for each of these names that a skill from elsewhere has. */
export async function findSkillClashes(
  db: Db,
  installationId: string,
  names: string[],
): Promise<string[]> {
  return (await listSkills(db, names))
    .filter(({ plugin }) => plugin?.id !== installationId)
    .map(({ name, plugin }) =>
      plugin
        ? `The plugin ${plugin.name} already has a skill named ${name}. Deactivate that plugin.`
        : `There is already a skill named ${name}. Rename or remove it under Skills.`,
    );
}

/**
 * Makes these an installation's only skills. One that stays keeps its switches and bundles, and one
 * that returns is off if it is in `wereOff`. Gives the names that are away now and were off when they left.
 */
export function swapSkills(
  db: Tx,
  by: Actor,
  installationId: string,
  skills: Skill[],
  wereOff: string[],
): Promise<string[]> {
  const names = skills.map(({ name }) => name);
  return changeLibrary(db, by, async (tx) => {
    const [clash] = await findSkillClashes(tx, installationId, names);
    if (clash) throw new Refusal(422, clash);
    const kept = new Set(names);
    const leavingOff = (await listSkills(tx))
      .filter(
        ({ name, plugin, active }) => plugin?.id === installationId && !active && !kept.has(name),
      )
      .map(({ name }) => name);
    await tx
      .deleteFrom("skills")
      .where("installationId", "=", installationId)
      .where(sql<boolean>`name <> all(${names})`)
      .execute();
    for (const skill of skills) await writeSkill(tx, skill, installationId);
    await tx
      .updateTable("skills")
      .set({ enabled: false })
      .where("installationId", "=", installationId)
      .where(sql<boolean>`name = any(${wereOff})`)
      .execute();
    return [...wereOff.filter((name) => !kept.has(name)), ...leavingOff];
  });
}
