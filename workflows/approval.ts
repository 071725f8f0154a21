import { condition, setHandler } from "@temporalio/workflow";
import type { ApprovalStatus } from "../core/approvals.ts";
import { checkApproval } from "./activities.ts";
import { wake } from "./signals.ts";

/** Waits for votes, reminders and the deadline. The row decides; a signal only makes it look again. */
export async function approval(approvalId: string): Promise<ApprovalStatus> {
  let woken = false;
  setHandler(wake, () => {
    woken = true;
  });
  for (;;) {
    woken = false;
    const { status, remainingMs } = await checkApproval(approvalId);
    if (status !== "pending") return status;
    await condition(() => woken, remainingMs);
  }
}
