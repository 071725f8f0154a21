import { patched, proxyActivities } from "@temporalio/workflow";
import type { Progress, ProposalActivities } from "../core/proposals.ts";
import { retry } from "./activities.ts";
import { createRepeat } from "./job.ts";

const steps = proxyActivities<ProposalActivities>({
  startToCloseTimeout: "30m",
  heartbeatTimeout: "5s",
  retry,
});

/** Every step begins from the proposal's row, so a fresh run passes at once over what is done. */
export async function proposal(id: string): Promise<void> {
  const carry = createCarrier(id);
  await carry(steps.publishProposal);
  do {
    if (patched("test-cases")) await carry(steps.runCases);
    await carry(steps.reviewProposal);
  } while ((await carry(steps.awaitMerge)) === "pushed");
  await carry(steps.verifyRelease);
  await carry(steps.activateProposal);
  await carry(steps.closeIfCancelled);
}

type Carry = (step: (id: string) => Promise<Progress>) => Promise<"done" | "pushed">;

/** A wake cuts short any of a proposal's waits. Its row keeps those that must be sat out. */
function createCarrier(id: string): Carry {
  const repeat = createRepeat(id);
  return (step) =>
    repeat<"done" | "pushed">(async () => {
      const progress = await step(id);
      return typeof progress === "string" ? progress : { ...progress, unlessWoken: true };
    });
}
