import { condition, setHandler } from "@temporalio/workflow";
import type { ApprovalStatus } from "../core/approvals.ts";
import { checkApproval, runNextCall } from "./activities.ts";
import { wake } from "./signals.ts";

/**
 * Waits for votes, reminders and the deadline. The row decides; a signal only makes it look again.
 * `waitingTurnId` is given when this call is its turn's next.
 */
export async function approval(
  approvalId: string,
  waitingTurnId?: string,
): Promise<ApprovalStatus> {
  let woken = false;
  setHandler(wake, () => {
    woken = true;
  });
  for (;;) {
    woken = false;
    const { status, remainingMs } = await checkApproval(approvalId);
    if (status !== "pending") return status;
    await condition(() => woken, remainingMs);
    // A wake is mostly a yes. The door runs nothing otherwise, so it is tried first, to save the trip back to the turn.
    if (woken && waitingTurnId) await runNextCall(waitingTurnId);
  }
}
