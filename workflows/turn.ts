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

/** All the calls wait for people at once, and those that are allowed run one at a time. */
async function settleCalls({ turnId, conversationId }: TurnRef, calls: OpenCall[]): Promise<void> {
  let line: Promise<void> = Promise.resolve();
  await Promise.all(
    calls.map(async ({ approvalId }) => {
      if (approvalId) {
        const label = approvalLabel(approvalId, conversationId);
        if ((await executeChild(approval, { ...label, args: [approvalId] })) !== "approved") return;
      }
      line = line.then(() => runNextCall(turnId));
      await line;
    }),
  );
}
