import { followUp, type TurnActivities } from "../core/workflows.ts";
import { advance } from "../db/approvals/lifecycle.ts";
import { failTurn, stopLeaversTurns } from "../db/turns.ts";
import { clearLapsed, listRunningTurns, listSettledApprovals } from "../db/upkeep.ts";
import type { Feature, Services } from "./services.ts";
import { askModel } from "./step/ask-model.ts";
import { runNextCall } from "./tools/run.ts";

export function createActivities(services: Services, features: Feature[]): TurnActivities {
  const { db, workflows } = services;
  return {
    askModel: (turnId) => askModel(services, turnId),

    runNextCall: (turnId) => runNextCall(services, turnId),

    async failTurn(turnId) {
      const error =
        "Rove met an internal fault and ended the turn. An admin can find it in the log.";
      await followUp(workflows, await failTurn(db, turnId, error));
    },

    checkApproval: (approvalId) => advance(db, approvalId),

    async startLostTurns() {
      for (const stopped of await stopLeaversTurns(db)) await followUp(workflows, stopped);
      const turns = await listRunningTurns(db);
      const running = turns.length > 0 ? await workflows.runningTurnIds() : new Set<string>();
      const lost = turns.filter(({ turnId }) => !running.has(turnId));
      for (const turn of lost) await workflows.startTurn({ ...turn, isNew: false });
      return lost.length;
    },

    async wakeSettledApprovals() {
      const ids = await listSettledApprovals(db);
      for (const id of ids) await workflows.wakeApproval(id);
      return ids.length;
    },

    async wakeDueJobs() {
      const jobs = (await Promise.all(features.map(({ listDue }) => listDue()))).flat();
      for (const job of jobs) await workflows.wakeJob(job);
      return jobs.length;
    },

    clearLapsed: () => clearLapsed(db),
  };
}
