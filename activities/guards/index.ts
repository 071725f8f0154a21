import type { GuardActivities } from "../../core/guards.ts";
import type { Next } from "../../core/jobs.ts";
import { followUp } from "../../core/workflows.ts";
import { listGuardsUnderWay } from "../../db/guards/read.ts";
import { awaitChange, awaitNextCheck, type Step, undoIfFailed } from "../../db/guards/stages.ts";
import type { Feature, Services } from "../services.ts";
import { createGuardedChange } from "./tool.ts";

export function createGuards({ db, workflows, openCatalog }: Services): Feature<GuardActivities> {
  async function take<Due>(step: Promise<Step<Due>>): Promise<Next | Due> {
    const taken = await step;
    await followUp(workflows, taken);
    return taken.next;
  }
  const ownTools = [createGuardedChange(openCatalog)];
  return {
    source: async () => ({ ownTools }),
    activities: {
      awaitChange: (id) => take(awaitChange(db, id)),
      awaitNextCheck: (id) => take(awaitNextCheck(db, id)),
      undoIfFailed: (id) => take(undoIfFailed(db, id)),
    },
    listDue: async () => (await listGuardsUnderWay(db)).map((id) => ({ kind: "guard", id })),
  };
}
