import type { SleepActivities } from "../core/sleeping.ts";
import type { Feature, Services } from "./services.ts";

export function createSleeping(_services: Services): Feature<SleepActivities> {
  return { activities: {}, listDue: async () => [] };
}
