import type { Generated } from "kysely";
import type { GuardStatus } from "../../core/guards.ts";
import type { Big, JsonColumn } from "../columns.ts";

export type GuardTables = {
  guards: {
    /** Its errand, which holds the checks and runs for as long as the guard is under way. */
    id: string;
    position: Big;
    /** The change. Its arguments are the plan, and its approval covers the other parts. */
    callId: string;
    digests: JsonColumn<{ check: string; undo: string }>;
    status: GuardStatus;
    standing: string;
    dismissed: Generated<boolean>;
    /** When the latest check fell due or, before the first, when the period began. */
    checkedAt: Date | null;
    endsAt: Date | null;
    undoTurnId: string | null;
    createdAt: Generated<Date>;
  };
};
