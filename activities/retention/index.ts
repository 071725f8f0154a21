import type { RetentionActivities } from "../../core/retention.ts";
import { beginSweep, findSweep, isSweepDue } from "../../db/retention/sweeps.ts";
import type { Basics, Feature } from "../services.ts";
import { startClearingFolders } from "./folders.ts";
import { advanceSweep, type RefreshDestination } from "./sweep.ts";

export function createRetention(
  basics: Basics,
  refreshDestination: RefreshDestination,
): Feature<RetentionActivities> {
  const { db } = basics;
  return {
    activities: {
      async beginSweep() {
        await beginSweep(db);
      },
      advanceSweep: () => advanceSweep(basics, refreshDestination),
    },
    async listDue() {
      if (await isSweepDue(db)) await beginSweep(db);
      return (await findSweep(db)) ? [{ kind: "retention", id: "" }] : [];
    },
    close: startClearingFolders(basics),
  };
}
