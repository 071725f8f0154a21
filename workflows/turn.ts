import {
  ActivityFailure,
  ApplicationFailure,
  executeChild,
  isCancellation,
  sleep,
} from "@temporalio/workflow";
import type { TurnRef } from "../core/conversations.ts";
import { approvalLabel } from "../core/workflow-labels.ts";
import type { OpenCall, TurnStart } from "../core/workflows.ts";
import { askModel, askModelHere, failTurn, runNextCall } from "./activities.ts";
import { approval } from "./approval.ts";

/**
 * Model, calls, model again, until an answer, a stop or the step budget. It keeps no state of its
 * own, so a fresh run picks up wherever the rows say that the turn is.
 */
export async function turn({ isNew, ...ref }: TurnStart): Promise<void> {
  const { turnId } = ref;
  try {
    let calls = await (isNew ? askAtOnce(turnId) : askModel(turnId));
    while (calls !== "finished") {
      await settleCalls(ref, calls);
      calls = await askModel(turnId);
    }
  } catch (error) {
    // Anything else is someone's doing in Temporal, and reconcile starts the turn again.
    if (error instanceof ActivityFailure && !isCancellation(error)) await failTurn(turnId);
    throw error;
  }
}

/** A plain reply takes one workflow task. After any fault, the step goes to whichever worker is free. */
async function askAtOnce(turnId: string): Promise<OpenCall[] | "finished"> {
  return askModelHere(turnId).catch(async (error: unknown) => {
    if (isCancellation(error)) throw error;
    const fault = error instanceof ActivityFailure ? error.cause : error;
    await sleep((fault instanceof ApplicationFailure && Number(fault.details?.[0])) || "1s");
    return askModel(turnId);
  });
}

/** People are asked about all the calls at once, but the calls run one at a time, in the model's order. */
async function settleCalls({ turnId, conversationId }: TurnRef, calls: OpenCall[]): Promise<void> {
  const answers = calls.map(({ approvalId }, index) =>
    approvalId
      ? executeChild(approval, {
          ...approvalLabel(approvalId, conversationId),
          args: [approvalId, index === 0 ? turnId : undefined],
        })
      : "approved",
  );
  const runInOrder = async (): Promise<void> => {
    for (const answer of answers) if ((await answer) === "approved") await runNextCall(turnId);
  };
  await Promise.all([runInOrder(), ...answers]);
}
