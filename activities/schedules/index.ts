import type { Clock, ScheduleActivities, ScheduleAdapter } from "../../core/schedules.ts";
import { followUp } from "../../core/workflows.ts";
import { lapseRuns } from "../../db/schedules/erase.ts";
import { beginDueRun, listDueSchedules } from "../../db/schedules/runs.ts";
import type { Feature, Services } from "../services.ts";
import { listWrongClocks, setClock } from "./clock.ts";
import { meetChannels, reportEndedRuns } from "./slack.ts";
import { createScheduleTool } from "./tool.ts";

/** Temporal's clock may be ahead of Postgres's, so a tick may come this early. */
const EARLY_MS = 15_000;

export function createSchedules(
  services: Services,
  clock: Clock,
): Feature<ScheduleActivities> & { adapter: ScheduleAdapter } {
  const { db, workflows } = services;
  return {
    source: async () => ({ ownTools: [createScheduleTool(services)] }),

    activities: {
      wakeSchedule: (id) => workflows.wakeJob({ kind: "run", id }),
      reportEndedRuns: (id) => reportEndedRuns(services, id),
      async beginDueRun(id) {
        const { dueInMs: waitMs, ...begun } = await beginDueRun(db, id);
        await followUp(workflows, begun);
        return waitMs !== undefined && waitMs < EARLY_MS ? { waitMs, unlessWoken: true } : "idle";
      },
      setClock: (id) => setClock(db, clock, id),
    },

    adapter: { meetChannels: () => meetChannels(services) },

    async listDue() {
      await lapseRuns(db);
      const ids = new Set([...(await listDueSchedules(db)), ...(await listWrongClocks(db, clock))]);
      return [...ids].map((id) => ({ kind: "run", id }));
    },
  };
}
