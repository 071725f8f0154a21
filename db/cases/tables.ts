import type { ColumnType, Generated } from "kysely";
import type { CaseInput, Run, Verdict } from "../../core/cases.ts";
import type { JsonColumn } from "../columns.ts";

type RunColumn = ColumnType<Run | null, never, string | null>;

export type CaseTables = {
  cases: {
    id: Generated<string>;
    number: Generated<number>;
    authorId: string;
    name: string;
    model: string;
    contents: JsonColumn<Omit<CaseInput, "name" | "model">>;
    /** It has got worse under some proposal. */
    hasCaught: Generated<boolean>;
    savedAt: Generated<Date>;
  };
  /** A proposal's latest trial: one row for each case. */
  caseResults: {
    id: Generated<string>;
    proposalId: string;
    /** Null once the case is deleted. Its number, its name and its verdict stay. */
    caseId: string | null;
    number: number;
    name: string;
    /** Only the latest attempt may store a run. */
    attempt: Generated<number>;
    /** Attempts since a person last asked for it. */
    tries: Generated<number>;
    present: RunColumn;
    proposed: RunColumn;
    /** Null until both sides are stored. */
    verdict: Verdict | null;
  };
};
