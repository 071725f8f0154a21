import { sql } from "kysely";
import { type CaseInput, MAX_CASES, type Run } from "../../core/cases.ts";
import { Refusal } from "../../core/errors.ts";
import type { Caller } from "../../core/people.ts";
import { type Db, now, type Tx } from "../database.ts";
import { notify } from "../notifications.ts";
import { IS_AWAITED, listCases, noSuchCase } from "./read.ts";

/** Every write to cases or to their results takes this first. They are few and brief. */
export function changeCases<T>(db: Db, work: (tx: Tx) => Promise<T>): Promise<T> {
  return db.transact(async (tx) => {
    await sql`lock table cases in share row exclusive mode`.execute(tx);
    const result = await work(tx);
    await notify(tx, "inbox");
    return result;
  });
}

function toColumns({
  name,
  model,
  ...contents
}: CaseInput): Record<"name" | "model" | "contents", string> {
  return { name, model, contents: JSON.stringify(contents) };
}

export function addCase(db: Db, by: Caller, input: CaseInput): Promise<string> {
  return changeCases(db, async (tx) => {
    const { length } = await tx.selectFrom("cases").select("id").execute();
    if (length >= MAX_CASES)
      throw new Refusal(409, `There are ${MAX_CASES} test cases, which is the limit. Delete one.`);
    const { id } = await tx
      .insertInto("cases")
      .values({ authorId: by.id, ...toColumns(input) })
      .returning("id")
      .executeTakeFirstOrThrow();
    const details = { change: "saved the test case", name: input.name };
    tx.audit({ kind: "case.changed", by, details });
    return id;
  });
}

/** Gives its name. */
async function requireChangeable(tx: Tx, by: Caller, id: string): Promise<string> {
  const [found] = await listCases(tx, by, id);
  if (!found) throw noSuchCase();
  if (found.whyFixed) throw new Refusal(403, found.whyFixed);
  return found.name;
}

export function editCase(db: Db, by: Caller, id: string, input: CaseInput): Promise<void> {
  return changeCases(db, async (tx) => {
    await requireChangeable(tx, by, id);
    const { name } = input;
    await tx
      .updateTable("cases")
      .set({ ...toColumns(input), savedAt: now })
      .where("id", "=", id)
      .execute();
    // Two sides can be compared only if they ran the same case.
    await tx
      .updateTable("caseResults")
      .set({ name, present: null, proposed: null, verdict: null })
      .set({ attempt: sql`attempt + 1`, tries: 0 })
      .where("caseId", "=", id)
      .where(IS_AWAITED)
      .execute();
    tx.audit({ kind: "case.changed", by, details: { change: "edited the test case", name } });
  });
}

/** Leaves only what its score is counted from. */
function erased(run: Run | null): string | null {
  if (!run) return null;
  const checks = run.checks.map(({ isMet }) => ({ expected: "", isMet }));
  return JSON.stringify({ fault: run.fault, checks, calls: [], said: "" } satisfies Run);
}

export function deleteCase(db: Db, by: Caller, id: string): Promise<void> {
  return changeCases(db, async (tx) => {
    const name = await requireChangeable(tx, by, id);
    await tx.deleteFrom("caseResults").where("caseId", "=", id).where(IS_AWAITED).execute();
    const results = await tx
      .selectFrom("caseResults")
      .select(["id", "present", "proposed"])
      .where("caseId", "=", id)
      .execute();
    for (const { id: resultId, present, proposed } of results)
      await tx
        .updateTable("caseResults")
        .set({ present: erased(present), proposed: erased(proposed), attempt: sql`attempt + 1` })
        .where("id", "=", resultId)
        .execute();
    await tx.deleteFrom("cases").where("id", "=", id).execute();
    tx.audit({ kind: "case.changed", by, details: { change: "deleted the test case", name } });
  });
}
