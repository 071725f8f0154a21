/** A proposal's trial: claim a case, run it, record each side once. */
import { sql } from "kysely";
import {
  type CaseInput,
  type Comparison,
  type Run,
  SIDES,
  type Side,
  scoreOf,
  verdictOf,
} from "../../core/cases.ts";
import type { Db } from "../database.ts";
import { changeCases } from "./change.ts";
import { findContents } from "./read.ts";

/**
 * Replaces the proposal's results with an empty one for each case that there is now, and counts them.
 * If what is proposed `isSame`, those that got worse stay, or an empty commit could fish for better ones.
 */
export function beginTrial(db: Db, proposalId: string, isSame: boolean): Promise<number> {
  return changeCases(db, async (tx) => {
    await tx
      .deleteFrom("caseResults")
      .where("proposalId", "=", proposalId)
      .$if(isSame, (query) => query.where("verdict", "is distinct from", "worse"))
      .execute();
    await sql`
      insert into case_results (proposal_id, case_id, number, name)
      select ${proposalId}::uuid, id, number, name from cases on conflict do nothing
    `.execute(tx);
    return (await listResults(tx, proposalId)).length;
  });
}

/** The right to store a case's missing sides. A later claim, an edit or a push takes it away. */
export type Claim = {
  id: string;
  attempt: number;
  tries: number;
  sides: Side[];
  contents: CaseInput;
};

export function claimNextCase(db: Db, proposalId: string): Promise<Claim | undefined> {
  return changeCases(db, async (tx) => {
    const next = tx
      .selectFrom("caseResults")
      .select("id")
      .where("proposalId", "=", proposalId)
      .where("verdict", "is", null)
      .orderBy("number")
      .limit(1);
    const row = await tx
      .updateTable("caseResults")
      .set({ attempt: sql`attempt + 1`, tries: sql`tries + 1` })
      .where("id", "=", next)
      .returningAll()
      .executeTakeFirst();
    const contents = row?.caseId && (await findContents(tx, row.caseId));
    if (!row || !contents) return undefined;
    const { id, attempt, tries } = row;
    return { id, attempt, tries, contents, sides: SIDES.filter((side) => !row[side]) };
  });
}

/** False too once its proposal has ended, so that no more is spent on it. */
export async function isClaimHeld(db: Db, { id, attempt }: Claim): Promise<boolean> {
  const row = await db
    .selectFrom("caseResults")
    .innerJoin("proposals", "proposals.id", "proposalId")
    .select("attempt")
    .where("caseResults.id", "=", id)
    .where("status", "=", "open")
    .executeTakeFirst();
  return row?.attempt === attempt;
}

export function recordRun(db: Db, { id, attempt }: Claim, side: Side, run: Run): Promise<void> {
  return changeCases(db, async (tx) => {
    const row = await tx
      .selectFrom("caseResults")
      .select(["caseId", "present", "proposed"])
      .where((eb) => eb.and({ id, attempt }))
      .executeTakeFirst();
    if (!row) return;
    row[side] = run;
    const { present, proposed } = row;
    const verdict = present && proposed && verdictOf(present, proposed);
    await tx
      .updateTable("caseResults")
      .set(side, JSON.stringify(run))
      .set({ verdict })
      .where("id", "=", id)
      .execute();
    if (verdict === "worse")
      await tx.updateTable("cases").set({ hasCaught: true }).where("id", "=", row.caseId).execute();
  });
}

/** Has the runs that met a fault made again. No other is, so a retry cannot fish for a better result. */
export function forgetFaults(db: Db, proposalId: string): Promise<void> {
  return changeCases(db, async (tx) => {
    await sql`
      update case_results set verdict = null, tries = 0,
        present = case when present ->> 'fault' is null then present end,
        proposed = case when proposed ->> 'fault' is null then proposed end
      where proposal_id = ${proposalId} and verdict = 'not judged'
    `.execute(tx);
  });
}

export type Result = Comparison & { caseId: string | null; runs: Record<Side, Run | null> };

/** What stands in the way comes first. */
export async function listResults(db: Db, proposalId: string): Promise<Result[]> {
  const rows = await db
    .selectFrom("caseResults")
    .select(["caseId", "name", "present", "proposed", "verdict"])
    .where("proposalId", "=", proposalId)
    .orderBy(sql`array_position(array['worse', 'not judged', 'better', 'the same'], verdict)`)
    .orderBy("number")
    .execute();
  return rows.map(({ present, proposed, ...row }) => ({
    ...row,
    ...{ present: scoreOf(present), proposed: scoreOf(proposed), runs: { present, proposed } },
  }));
}
