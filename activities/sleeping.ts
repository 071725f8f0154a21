import type { SleepActivities } from "../core/sleeping.ts";
import { followUp } from "../core/workflows.ts";
import { listDueSleepers, wakeIfDue } from "../db/sleeping/sleep.ts";
import type { Feature, Services } from "./services.ts";

export function createSleeping({ db, workflows }: Services): Feature<SleepActivities> {
  return {
    activities: {
      async wakeIfDue(turnId) {
        const woken = await wakeIfDue(db, turnId);
        await followUp(workflows, woken);
        return woken.next;
      },
    },
    listDue: async () => (await listDueSleepers(db)).map((id) => ({ kind: "sleeper", id })),
  };
}
