import { proxyActivities } from "@temporalio/workflow";
import type { GuardActivities } from "../core/guards.ts";
import { retry, runNextCall } from "./activities.ts";
import { workUntilIdle } from "./job.ts";

const { awaitChange, awaitNextCheck, undoIfFailed } = proxyActivities<GuardActivities>({
  startToCloseTimeout: "5m",
  heartbeatTimeout: "5s",
  retry,
});

/**
 * After the change, the check repeats for the period. If it fails, the undo runs, once. Every stage
 * begins from the guard's row, so a fresh run passes at once over what is done.
 */
export async function guard(id: string): Promise<void> {
  await workUntilIdle(id, () => awaitChange(id));
  await workUntilIdle(id, async () => {
    const next = await awaitNextCheck(id);
    if (next !== "due") return next;
    await runNextCall(id);
    return "more";
  });
  await workUntilIdle(id, () => undoIfFailed(id));
}
