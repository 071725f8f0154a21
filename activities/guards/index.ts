import type { GuardActivities } from "../../core/guards.ts";
import type { Feature, Services } from "../services.ts";

export function createGuards(_services: Services): Feature<GuardActivities> {
  return { activities: {}, listDue: async () => [] };
}
