import { type DeleteResult, sql } from "kysely";
import { Refusal } from "../../core/errors.ts";
import type { Project } from "../../core/projects.ts";
import type { ProjectFacts } from "../../core/workspace.ts";
import { type Db, now } from "../database.ts";
import type { Workspace } from "../workspaces/workspaces.ts";

/** As people expect: letter case counts for nothing, and "app2" comes before "app10". */
const ORDER = new Intl.Collator("en", { numeric: true });

export async function listProjects(db: Db, personId: string): Promise<Project[]> {
  const rows = await db
    .selectFrom("projects")
    .select(["id", "name", "machine", "path", "remote", "commit", "report", "updatedAt"])
    .where("personId", "=", personId)
    .orderBy("path")
    .orderBy("machine")
    .execute();
  return rows
    .map((row) => ({ ...row, updatedAt: row.updatedAt.toISOString() }))
    .sort((a, b) => ORDER.compare(a.name, b.name));
}

/** A workspace has one project. An earlier report stays, with its commit, until a new one is stored. */
export async function saveFacts(
  db: Db,
  { personId, key }: Workspace,
  facts: ProjectFacts,
): Promise<{ hasReport: boolean }> {
  return db
    .insertInto("projects")
    .values({ personId, workspaceKey: key, ...facts })
    .onConflict((conflict) =>
      conflict.columns(["personId", "workspaceKey"]).doUpdateSet({
        ...facts,
        commit: sql`case when projects.report is null then excluded.commit else projects.commit end`,
        updatedAt: sql`case when projects.report is null then ${now} else projects.updated_at end`,
      }),
    )
    .returning(sql<boolean>`report is not null`.as("hasReport"))
    .executeTakeFirstOrThrow();
}

/** Gives the project's name, or undefined if the workspace has no project. */
export async function saveReport(
  db: Db,
  { personId, key }: Workspace,
  { report, commit }: Pick<Project, "report" | "commit">,
): Promise<string | undefined> {
  const row = await db
    .updateTable("projects")
    .set({ report, commit, updatedAt: now })
    .where("personId", "=", personId)
    .where("workspaceKey", "=", key)
    .returning("name")
    .executeTakeFirst();
  return row?.name;
}

export async function deleteProject(db: Db, personId: string, id: string): Promise<void> {
  await db
    .deleteFrom("projects")
    .where("personId", "=", personId)
    .where("id", "=", id)
    .returning("id")
    .executeTakeFirstOrThrow(() => new Refusal(404, "You have no such project."));
}

/** Erases a leaver's projects and résumés, unless a legal hold covers that person. Gives how many projects. */
export async function deleteProjectsOf(db: Db, personId: string): Promise<number> {
  const isHeld = sql<boolean>`exists (
    select from holds where scope = 'everything' or holds.person_id = ${personId})`;
  const erase = (table: "projects" | "resumes"): Promise<DeleteResult> =>
    db
      .deleteFrom(table)
      .where("personId", "=", personId)
      .where(sql<boolean>`not ${isHeld}`)
      .executeTakeFirstOrThrow();
  await erase("resumes");
  return Number((await erase("projects")).numDeletedRows);
}
