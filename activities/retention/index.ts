import type { Place } from "../../core/channels.ts";
import type { RetentionActivities, RetentionAdapter } from "../../core/retention.ts";
import type { Basics, Feature } from "../services.ts";

export function createRetention(
  _basics: Basics,
  _refreshDestination: (place: Place) => Promise<unknown>,
): Feature<RetentionActivities, RetentionAdapter> {
  return { activities: {}, adapter: {}, listDue: async () => [] };
}
