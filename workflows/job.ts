import { condition, continueAsNew, setHandler, sleep, workflowInfo } from "@temporalio/workflow";
import type { Next } from "../core/jobs.ts";
import { wake } from "./signals.ts";

/** Takes steps until one finds nothing to do, and no wake has come since that step began. */
export async function workUntilIdle(id: string, step: () => Promise<Next>): Promise<void> {
  let woken = false;
  setHandler(wake, () => {
    woken = true;
  });
  for (;;) {
    woken = false;
    const next = await step();
    if (next === "idle" && !woken) return;
    if (typeof next === "object")
      await (next.unlessWoken ? condition(() => woken, next.waitMs) : sleep(next.waitMs));
    if (workflowInfo().continueAsNewSuggested) return continueAsNew(id);
  }
}
