import {
  condition,
  continueAsNew,
  proxyActivities,
  setHandler,
  workflowInfo,
} from "@temporalio/workflow";
import type { Progress, ProposalActivities } from "../core/proposals.ts";
import { retry } from "./activities.ts";
import { wake } from "./signals.ts";

const steps = proxyActivities<ProposalActivities>({
  startToCloseTimeout: "30m",
  heartbeatTimeout: "5s",
  retry,
});

/** Every step begins from the proposal's row, so a fresh run passes at once over what is done. */
export async function proposal(id: string): Promise<void> {
  const carry = createCarrier(id);
  await carry(steps.publishProposal);
  do await carry(steps.reviewProposal);
  while ((await carry(steps.awaitMerge)) === "pushed");
  await carry(steps.verifyRelease);
  await carry(steps.activateProposal);
  await carry(steps.closeIfCancelled);
}

/** Weeks of waiting must not grow the history. */
const MAX_EVENTS = 500;

type Carry = (step: (id: string) => Promise<Progress>) => Promise<"done" | "pushed">;

/** Repeats a step until it is over, waiting as long as it says or until a wake. */
function createCarrier(id: string): Carry {
  let woken = false;
  setHandler(wake, () => {
    woken = true;
  });
  return async (step) => {
    for (;;) {
      woken = false;
      const progress = await step(id);
      if (typeof progress === "string") return progress;
      if (progress.waitMs === null) await condition(() => woken);
      else await condition(() => woken, progress.waitMs);
      if (workflowInfo().historyLength > MAX_EVENTS) return continueAsNew(id);
    }
  };
}
