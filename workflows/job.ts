import { condition, continueAsNew, setHandler, sleep, workflowInfo } from "@temporalio/workflow";
import type { Next } from "../core/jobs.ts";
import { wake } from "./signals.ts";

/** A null `waitMs` waits for a wake alone. */
type Wait = { waitMs: number | null; unlessWoken?: true };

export type Repeat = <End extends string>(step: () => Promise<End | "more" | Wait>) => Promise<End>;

/**
 * Gives a function that repeats a step until it ends, waiting in between as the step says. "idle" is
 * no end if a wake has come since that step began. The latest one made takes the workflow's wakes.
 */
export function createRepeat(id: string): Repeat {
  let woken = false;
  const isWoken = (): boolean => woken;
  setHandler(wake, () => {
    woken = true;
  });
  return async (step) => {
    for (;;) {
      woken = false;
      const next = await step();
      if (typeof next === "string") {
        if (next !== "more" && !(next === "idle" && woken)) return next;
      } else if (next.waitMs === null) await condition(isWoken);
      else await (next.unlessWoken ? condition(isWoken, next.waitMs) : sleep(next.waitMs));
      // Weeks of waiting must not grow the history.
      if (workflowInfo().continueAsNewSuggested) return continueAsNew(id);
    }
  };
}

/** Takes steps until one finds nothing to do, and no wake has come since that step began. */
export async function workUntilIdle(id: string, step: () => Promise<Next>): Promise<void> {
  await createRepeat(id)<"idle">(step);
}
