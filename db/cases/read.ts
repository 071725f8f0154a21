import { sql } from "kysely";
import type { Case, CaseInput, CaseSummary } from "../../core/cases.ts";
import { Refusal } from "../../core/errors.ts";
import type { Named, Person } from "../../core/people.ts";
import type { Db } from "../database.ts";
import { visibleTo } from "../proposals/read.ts";

export function noSuchCase(): Refusal {
  return new Refusal(404, "There is no such test case, or it is not yours to see.");
}

/** Of `case_results`: its proposal has yet to get past it. */
export const IS_AWAITED = sql<boolean>`coalesce(verdict, 'not judged') = 'not judged' and proposal_id in (
  select id from proposals where step = 'test' and status in ('open', 'blocked'))`;

type Standing = { author: Named; hasCaught: boolean; awaitedBy: number | null };

/** Or its author could be rid of a case that stands in the way, and push again. */
function whyFixed(viewer: Person, { author, hasCaught, awaitedBy }: Standing): string | null {
  if (viewer.role === "admin") return null;
  if (author.id !== viewer.id) return "Only its author or an admin can edit or delete it.";
  if (hasCaught)
    return "It has got worse under a proposal, so only an admin can edit or delete it.";
  if (awaitedBy === null) return null;
  return `Proposal ${awaitedBy} is waiting for it. Until then, only an admin can edit or delete it.`;
}

/** Cases are seen by the same people as proposals: all by admins and approvers, and a member's own by them. */
export async function listCases(db: Db, viewer: Person, id?: string): Promise<CaseSummary[]> {
  const author = sql<Named>`(select json_build_object('id', id, 'name', name) from people where id = author_id)`;
  const awaitedBy = sql<number | null>`(select min(number) from proposals where id in (
    select proposal_id from case_results where case_id = cases.id and ${IS_AWAITED}))`;
  const rows = await db
    .selectFrom("cases")
    .select(["id", "number", "name", "model", "savedAt", "hasCaught"])
    .select([author.as("author"), awaitedBy.as("awaitedBy")])
    .where((eb) => eb.and({ id }))
    .where(visibleTo(viewer))
    .orderBy("number", "desc")
    .execute();
  return rows.map(({ hasCaught, awaitedBy, savedAt, ...row }) => ({
    ...row,
    savedAt: savedAt.toISOString(),
    whyFixed: whyFixed(viewer, { ...row, hasCaught, awaitedBy }),
  }));
}

export async function findContents(db: Db, id: string): Promise<CaseInput | undefined> {
  const row = await db
    .selectFrom("cases")
    .select(["name", "model", "contents"])
    .where("id", "=", id)
    .executeTakeFirst();
  return row && { name: row.name, model: row.model, ...row.contents };
}

export async function readCase(db: Db, viewer: Person, id: string): Promise<Case> {
  const [summary] = await listCases(db, viewer, id);
  const contents = summary && (await findContents(db, id));
  if (!summary || !contents) throw noSuchCase();
  return { ...summary, contents };
}
