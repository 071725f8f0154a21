import { ActivityFailure, executeChild, isCancellation } from "@temporalio/workflow";
import type { TurnRef } from "../core/conversations.ts";
import { approvalLabel } from "../core/workflow-labels.ts";
import type { OpenCall } from "../core/workflows.ts";
import { askModel, failTurn, runNextCall } from "./activities.ts";
import { approval } from "./approval.ts";

/**
 * Model, calls, model again, until an answer, a stop or the step budget. It keeps no state of its
 * own, so a fresh run picks up wherever the rows say that the turn is.
 */
export async function turn({ turnId, conversationId }: TurnRef): Promise<void> {
  try {
    for (;;) {
      const calls = await askModel(turnId);
      if (calls === "finished") return;
      await settleCalls({ turnId, conversationId }, calls);
    }
  } catch (error) {
    // Anything else is someone's doing in Temporal, and reconcile starts the turn again.
    if (error instanceof ActivityFailure && !isCancellation(error)) await failTurn(turnId);
    throw error;
  }
}

/** People are asked about all the calls at once, but the calls run one at a time, in the model's order. */
async function settleCalls({ turnId, conversationId }: TurnRef, calls: OpenCall[]): Promise<void> {
  const answers = calls.map(({ approvalId }) =>
    approvalId
      ? executeChild(approval, { ...approvalLabel(approvalId, conversationId), args: [approvalId] })
      : "approved",
  );
  const runInOrder = async (): Promise<void> => {
    for (const answer of answers) if ((await answer) === "approved") await runNextCall(turnId);
  };
  await Promise.all([runInOrder(), ...answers]);
}
