import { sql } from "kysely";
import type { Bundle, ListedSkill, WholeSkill } from "../../core/api/skills.ts";
import { Refusal } from "../../core/errors.ts";
import type { Db } from "../database.ts";

/** The one rule: a skill is active if it is enabled, and so is one of its bundles, if it has any. */
const isActive = sql<boolean>`skills.enabled and coalesce((
  select bool_or(bundles.enabled) from bundle_skills join bundles on bundles.name = bundle
  where skill = skills.name), true)`;

const fileCount = sql<number>`(select count(*)::int from skill_files where skill = skills.name)`;

const files = sql<WholeSkill["files"]>`(
  select coalesce(json_agg(json_build_object('path', path, 'bytes', octet_length(text)) order by path collate "C"), '[]')
  from skill_files where skill = skills.name)`;

const plugin = sql<ListedSkill["plugin"]>`(
  select json_build_object('id', id, 'name', plugin_id) from plugin_installations
  where id = skills.installation_id)`;

const LISTED = [
  "name",
  "description",
  "enabled",
  "alwaysOn",
  "bodyLength",
  "revision",
  isActive.as("active"),
  plugin.as("plugin"),
  fileCount.as("fileCount"),
  sql<string[]>`array(select bundle from bundle_skills where skill = skills.name order by 1)`.as(
    "bundles",
  ),
] as const;

const BY_NAME = sql`name collate "C"`;

export function noSuchSkill(name: string): Refusal {
  return new Refusal(404, `There is no skill named ${name}.`);
}

/** Those named, or else all. */
export function listSkills(db: Db, names?: string[]): Promise<ListedSkill[]> {
  const all = db.selectFrom("skills").select(LISTED).orderBy(BY_NAME);
  return (names ? all.where(sql<boolean>`name = any(${names})`) : all).execute();
}

export async function requireSkills(db: Db, names: string[]): Promise<ListedSkill[]> {
  const skills = await listSkills(db, names);
  const known = new Set(skills.map(({ name }) => name));
  const missing = names.find((name) => !known.has(name));
  if (missing !== undefined) throw noSuchSkill(missing);
  return skills;
}

export function findSkill(
  db: Db,
  name: string,
): Promise<(Omit<WholeSkill, "markdown"> & { header: string; body: string }) | undefined> {
  return db
    .selectFrom("skills")
    .select([...LISTED, "header", "body", files.as("files")])
    .where("name", "=", name)
    .executeTakeFirst();
}

export async function findSkillFile(
  db: Db,
  name: string,
  path: string,
): Promise<string | undefined> {
  const row = await db
    .selectFrom("skillFiles")
    .select("text")
    .where("skill", "=", name)
    .where("path", "=", path)
    .executeTakeFirst();
  return row?.text;
}

export type ActiveSkill = {
  name: string;
  description: string;
  fileCount: number;
  /** Null unless the skill is always on. */
  body: string | null;
};

export function listActiveSkills(db: Db): Promise<ActiveSkill[]> {
  return db
    .selectFrom("skills")
    .select(["name", "description", fileCount.as("fileCount")])
    .select(sql<string | null>`case when always_on then body end`.as("body"))
    .where(isActive)
    .orderBy(BY_NAME)
    .execute();
}

export function listBundles(db: Db): Promise<Bundle[]> {
  const skills = sql<string[]>`array(
    select skill from bundle_skills where bundle = bundles.name order by skill collate "C")`;
  return db
    .selectFrom("bundles")
    .select(["name", "enabled", skills.as("skills")])
    .orderBy(BY_NAME)
    .execute();
}
