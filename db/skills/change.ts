import { sql } from "kysely";
import type { ListedSkill, SavedSkill } from "../../core/api/skills.ts";
import { Refusal } from "../../core/errors.ts";
import type { Actor } from "../../core/people.ts";
import { MAX_ALWAYS_ON_LENGTH, MAX_SKILLS, type Skill } from "../../core/skills/skill.ts";
import { plural } from "../../core/text.ts";
import type { Db, Tx } from "../database.ts";
import { listSkills, requireSkills } from "./read.ts";

export type Note = (change: string, name: string) => void;

/**
 * Every change to skills or bundles goes through here, one at a time, so that no way in can miss
 * the limits on the whole. It joins the caller's transaction, if there is one.
 */
export function changeLibrary<T>(
  db: Db,
  by: Actor,
  work: (tx: Tx, note: Note) => Promise<T>,
): Promise<T> {
  return db.transact(async (tx) => {
    await sql`lock table skills in share row exclusive mode`.execute(tx);
    const result = await work(tx, (change, name) =>
      tx.audit({ kind: "settings.skill", by, details: { change, name } }),
    );
    await checkLimits(tx);
    return result;
  });
}

async function checkLimits(tx: Tx): Promise<void> {
  const { count, alwaysOnLength } = await tx
    .selectFrom("skills")
    .select(sql<number>`count(*)::int`.as("count"))
    .select(
      sql<number>`coalesce(sum(body_length) filter (where always_on), 0)::int`.as("alwaysOnLength"),
    )
    .executeTakeFirstOrThrow();
  if (count > MAX_SKILLS) {
    const limit = MAX_SKILLS.toLocaleString("en");
    throw new Refusal(
      400,
      `That would make ${plural(count, "skill")}, over the limit of ${limit}.`,
    );
  }
  if (alwaysOnLength > MAX_ALWAYS_ON_LENGTH) {
    throw new Refusal(
      400,
      `Always-on skills would come to ${plural(alwaysOnLength, "character")}, over the limit of ${MAX_ALWAYS_ON_LENGTH.toLocaleString("en")}. Shorten one, or let the model load it when needed.`,
    );
  }
}

function taken(name: string): Refusal {
  return new Refusal(
    409,
    `There is already a skill named ${name}. Edit that one, or use another name.`,
  );
}

function refuseReleased(skills: ListedSkill[]): void {
  for (const { name, plugin } of skills)
    if (plugin)
      throw new Refusal(
        409,
        `The skill ${name} comes with the plugin ${plugin.name}, so only a release can change it. You can switch it off.`,
      );
}

export async function writeSkill(
  tx: Tx,
  { name, description, header, body, files }: Skill,
  installationId?: string,
): Promise<void> {
  const text = {
    description,
    header,
    body,
    bodyLength: body.trimEnd().length,
    revision: crypto.randomUUID(),
  };
  await tx
    .insertInto("skills")
    .values({ name, installationId, ...text })
    .onConflict((conflict) => conflict.column("name").doUpdateSet(text))
    .execute();
  if (!files) return;
  await tx.deleteFrom("skillFiles").where("skill", "=", name).execute();
  const rows = files.map((file) => ({ skill: name, ...file }));
  if (rows.length > 0) await tx.insertInto("skillFiles").values(rows).execute();
}

/** Saves all of them or none. One that replaces another keeps its switches and bundles. */
export function saveSkills(
  db: Db,
  by: Actor,
  skills: Skill[],
  { replace = true } = {},
): Promise<SavedSkill[]> {
  const names = skills.map(({ name }) => name);
  return changeLibrary(db, by, async (tx, note) => {
    const before = await listSkills(tx, names);
    refuseReleased(before);
    const existing = new Set(before.map(({ name }) => name));
    for (const skill of skills) {
      if (!replace && existing.has(skill.name)) throw taken(skill.name);
      await writeSkill(tx, skill);
      note("saved the skill", skill.name);
    }
    const saved = await listSkills(tx, names);
    return saved.map((skill) => ({ ...skill, replaced: existing.has(skill.name) }));
  });
}

/** Saves over the revision that the editor started from, and no other. A new name renames the skill. */
export function editSkill(
  db: Db,
  by: Actor,
  { name, revision }: { name: string; revision: string },
  skill: Skill,
): Promise<SavedSkill[]> {
  return changeLibrary(db, by, async (tx, note) => {
    const current = await requireSkills(tx, [name]);
    refuseReleased(current);
    if (current[0]?.revision !== revision)
      throw new Refusal(409, `Someone else has saved ${name} since you opened it.`);
    if (skill.name !== name) {
      if ((await listSkills(tx, [skill.name])).length > 0) throw taken(skill.name);
      await tx.updateTable("skills").set({ name: skill.name }).where("name", "=", name).execute();
      note(`renamed the skill “${name}” to`, skill.name);
    }
    return saveSkills(tx, by, [skill]);
  });
}

export function switchSkills(
  db: Db,
  by: Actor,
  names: string[],
  { enabled, alwaysOn }: { enabled?: boolean; alwaysOn?: boolean },
): Promise<ListedSkill[]> {
  return changeLibrary(db, by, async (tx, note) => {
    for (const skill of await requireSkills(tx, names)) {
      if (enabled === !skill.enabled)
        note(`switched ${enabled ? "on" : "off"} the skill`, skill.name);
      if (alwaysOn === !skill.alwaysOn)
        note(`${alwaysOn ? "set" : "cleared"} always-on for the skill`, skill.name);
    }
    if (names.length > 0 && (enabled ?? alwaysOn) !== undefined)
      await tx
        .updateTable("skills")
        .set({ enabled, alwaysOn })
        .where("name", "in", names)
        .execute();
    return listSkills(tx, names);
  });
}

export function removeSkills(db: Db, by: Actor, names: string[]): Promise<void> {
  return changeLibrary(db, by, async (tx, note) => {
    const skills = await requireSkills(tx, names);
    refuseReleased(skills);
    for (const { name } of skills) note("removed the skill", name);
    await tx.deleteFrom("skills").where(sql<boolean>`name = any(${names})`).execute();
  });
}
