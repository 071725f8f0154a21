import type { Generated } from "kysely";
import type { Run } from "../../core/schedules.ts";
import type { Big } from "../columns.ts";

export type ScheduleTables = {
  schedules: {
    id: Generated<string>;
    ownerId: string;
    name: string;
    prompt: string;
    /** These two are null for a trigger. */
    cron: string | null;
    timeZone: string | null;
    slackChannel: string | null;
    pausedBecause: string | null;
    /** The earliest time that no run has claimed. */
    dueAt: Date | null;
    /** If its owner was deactivated after this, it has ended. */
    resumedAt: Generated<Date>;
  };
  runs: {
    position: Big;
    scheduleId: string;
    cause: Run["cause"];
    /** It stays `running` until its turn's end has been recorded. */
    status: Exclude<Run["status"], "asking">;
    plannedAt: Date | null;
    /** The payload, until the run begins and its conversation takes it. */
    alert: string | null;
    alertKey: string | null;
    keyLapsesAt: Date | null;
    repeats: Generated<number>;
    conversationId: string | null;
    turnId: string | null;
    /** Why it did not run, or why its answer was not posted. */
    note: string | null;
    createdAt: Generated<Date>;
    startedAt: Date | null;
  };
};
