/** How a proposal's test cases stand, and an admin's way past them. */
import { type Trial, whyStopped } from "../../core/cases.ts";
import { Refusal } from "../../core/errors.ts";
import type { Actor, Person } from "../../core/people.ts";
import { CASES_CHECK, hasEnded, type OverrideInput, shortCommit } from "../../core/proposals.ts";
import type { Followup } from "../../core/workflows.ts";
import { listCases } from "../cases/read.ts";
import { listResults, type Result } from "../cases/results.ts";
import type { Db } from "../database.ts";
import { lockProposal, nameOf, writeMove } from "./move.ts";
import { type ProposalRow, readRow } from "./read.ts";

/** Nobody may override a result before it is there to be seen. */
function whyNoOverride(row: ProposalRow, results: Result[]): string | undefined {
  const { trial } = row.facts;
  if (trial?.override) return `${trial.override.by} has already overridden its test cases.`;
  if (!trial || !whyStopped(results)) return "No test case stands in this proposal's way.";
  // The rest will never be run, and the one that got worse still holds its skill back.
  if (hasEnded(row) && results.some(({ verdict }) => verdict === "worse")) return undefined;
  const isUnfinished = !trial.outcome && results.some(({ verdict }) => verdict === null);
  return isUnfinished ? "Its test cases have not all been run." : undefined;
}

export async function readTrial(db: Db, id: string, viewer: Person): Promise<Trial | null> {
  const row = await readRow(db, id);
  const { trial } = row.facts;
  if (!trial) return null;
  const [results, readable] = await Promise.all([listResults(db, id), listCases(db, viewer)]);
  return {
    commit: trial.commit,
    // An answer may quote its case, and a skill could be written to make it do so.
    cases: results.map(({ caseId, runs, ...comparison }) => ({
      ...comparison,
      runs: readable.some((each) => each.id === caseId) ? runs : null,
    })),
    override: trial.override ?? null,
    isOverridable: !whyNoOverride(row, results),
  };
}

/** It holds for the results of that commit alone. One that has ended can be overridden too, to free its skill for the installer. */
export async function overrideCases(
  db: Db,
  by: Actor,
  id: string,
  { commit, reason }: OverrideInput,
): Promise<Followup> {
  return lockProposal(db, await readRow(db, id), async (tx, row) => {
    const { trial } = row.facts;
    const results = await listResults(tx, id);
    const objection = whyNoOverride(row, results);
    if (!trial || objection) throw new Refusal(409, `${objection}`);
    if (trial.commit !== commit)
      throw new Refusal(
        409,
        `The results are now those of commit ${shortCommit(trial.commit)}. Look at them first.`,
      );
    const name = await nameOf(tx, by);
    const followup = await writeMove(tx, row, {
      ...(row.failedCheck === CASES_CHECK ? { status: "open" } : { standing: row.standing }),
      facts: { trial: { ...trial, override: { by: name, reason } } },
      news: {
        ...{ by, change: "overrode the test cases of the proposal" },
        details: { commit, reason, result: whyStopped(results) },
        text: `${whyStopped(results)} ${name} overrode that. Reason: ${reason}`,
      },
    });
    return { ...followup, job: { kind: "proposal", id } };
  });
}
