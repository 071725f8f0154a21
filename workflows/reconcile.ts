import { clearLapsed, startLostTurns, wakeDueJobs, wakeSettledApprovals } from "./activities.ts";

/** Makes up for every start or signal that was lost after its row had been committed. */
export async function reconcile(): Promise<{ started: number; woken: number }> {
  const started = await startLostTurns();
  const woken = (await wakeSettledApprovals()) + (await wakeDueJobs());
  await clearLapsed();
  return { started, woken };
}
