import { type Selectable, sql, type Updateable } from "kysely";
import { Refusal } from "../../core/errors.ts";
import type { Actor } from "../../core/people.ts";
import type { Resume } from "../../core/resume.ts";
import { type Db, secondsFromNow } from "../database.ts";
import type { Tables } from "../tables.ts";

/** Its terminal deletes a résumé as soon as it has saved it. This is for one whose terminal went away. */
const LAPSED = secondsFromNow(-3600);

/** One try at a draft. */
export type Writing = Selectable<Tables["resumes"]> & { jobDescription: string };

export type Changes = Updateable<Tables["resumes"]>;

export async function addResume(
  db: Db,
  by: Actor,
  resume: { id: string; jobDescription: string; model: string | undefined },
): Promise<void> {
  await db
    .insertInto("resumes")
    .values({ ...resume, personId: by.id, channel: by.channel })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export async function requireResume(db: Db, personId: string, id: string): Promise<Resume> {
  const { jobDescription, draft, flags, error } = await db
    .selectFrom("resumes")
    .selectAll()
    .where("id", "=", id)
    .where("personId", "=", personId)
    .executeTakeFirstOrThrow(() => new Refusal(404, "You have no such résumé."));
  if (jobDescription !== null) return { status: "writing" };
  // A draft whose correction failed is still worth having, with its flags.
  return draft === null
    ? { status: "failed", error: error ?? "" }
    : { status: "written", markdown: draft, flags };
}

export async function deleteResume(db: Db, personId: string, id: string): Promise<void> {
  await db.deleteFrom("resumes").where("id", "=", id).where("personId", "=", personId).execute();
}

/** Those that are unfinished, or have lapsed. */
export async function listDueResumes(db: Db): Promise<{ id: string }[]> {
  return db
    .selectFrom("resumes")
    .select("id")
    .where((row) => row("jobDescription", "is not", null).or("createdAt", "<", LAPSED))
    .execute();
}

/** Takes the right to write from any earlier try. Undefined if nothing is left to write. */
export async function beginDraft(db: Db, id: string): Promise<Writing | undefined> {
  await db.deleteFrom("resumes").where("id", "=", id).where("createdAt", "<", LAPSED).execute();
  return db
    .updateTable("resumes")
    .set({ attempt: sql`attempt + 1` })
    .where("id", "=", id)
    .where("jobDescription", "is not", null)
    .returningAll()
    .$narrowType<{ jobDescription: string }>()
    .executeTakeFirst();
}

/** Applies `changes`. False once this try may no longer write. */
export async function touchDraft(
  db: Db,
  { id, attempt }: Writing,
  changes: Changes = {},
): Promise<boolean> {
  const { numUpdatedRows } = await db
    .updateTable("resumes")
    .set({ ...changes, attempt })
    .where("id", "=", id)
    .where("attempt", "=", attempt)
    .executeTakeFirstOrThrow();
  return numUpdatedRows > 0;
}
