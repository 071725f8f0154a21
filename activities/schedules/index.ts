import type { Clock, ScheduleActivities, ScheduleAdapter } from "../../core/schedules.ts";
import type { Feature, Services } from "../services.ts";

export function createSchedules(
  _services: Services,
  _clock: Clock,
): Feature<ScheduleActivities> & { adapter: ScheduleAdapter } {
  return { activities: {}, adapter: {}, listDue: async () => [] };
}
