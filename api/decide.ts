import type { Decision, SeenGuard } from "../core/api/approvals.ts";
import type { Approval } from "../core/approvals.ts";
import { Refusal } from "../core/errors.ts";
import type { JsonObject } from "../core/json.ts";
import { mask } from "../core/masking.ts";
import type { Caller, Person } from "../core/people.ts";
import { followUp } from "../core/workflows.ts";
import { reviewPending } from "../db/approvals/lifecycle.ts";
import { findApproval } from "../db/approvals/read.ts";
import { castVote, editAction } from "../db/approvals/votes.ts";
import type { Db } from "../db/database.ts";
import { endChecks } from "../db/guards/stop.ts";
import { readSecrets } from "../db/secrets.ts";
import { revokeSleepingCall } from "../db/sleeping/inbox.ts";
import { stopLeaversTurns } from "../db/turns.ts";
import type { Services } from "./services.ts";

export async function requireApproval(db: Db, id: string, viewer?: Person): Promise<Approval> {
  const approval = await findApproval(db, id, viewer);
  if (!approval) throw new Refusal(404, "There is no such approval.");
  return approval;
}

/** The row has decided, and the signal only wakes. Even a refused attempt may have found the request expired. */
function conclude({ workflows }: Services, before: Approval, result: Approval | Refusal): Approval {
  const refused = result instanceof Refusal;
  if (before.status === "pending" && (!refused || result.status === 409))
    void workflows.wakeApproval(before.id);
  if (refused) throw result;
  return result;
}

/** The one way in which a person votes, from any channel. */
export async function decide(
  services: Services,
  caller: Caller,
  id: string,
  decision: Decision,
): Promise<Approval> {
  const { db, keys } = services;
  const approval = await requireApproval(db, id);
  const reason = decision.reason && mask(decision.reason, await readSecrets(db, keys));
  return conclude(
    services,
    approval,
    await castVote(db, caller, approval, { ...decision, reason }),
  );
}

export async function edit(
  services: Services,
  caller: Caller,
  id: string,
  { digest, input }: { digest: string; input: JsonObject },
): Promise<Approval> {
  const { db, settings, describeCall } = services;
  const approval = await requireApproval(db, id);
  const described = await describeCall(approval.tool, input).catch((error: unknown) => {
    if (error instanceof Refusal) return error;
    throw error;
  });
  const defaultSeconds = settings.ROVE_APPROVAL_SECONDS;
  return conclude(
    services,
    approval,
    await editAction(db, caller, approval, { digest, described, defaultSeconds }),
  );
}

/** Ends a sleeping call, from any channel. */
export async function revoke(
  { db, keys, workflows }: Services,
  caller: Caller,
  callId: string,
  reason = "",
): Promise<void> {
  const masked = mask(reason, await readSecrets(db, keys));
  void followUp(workflows, await revokeSleepingCall(db, caller, callId, masked));
}

export async function stopGuard(
  { db, workflows }: Services,
  caller: Caller,
  id: string,
): Promise<SeenGuard> {
  const stopped = await endChecks(db, caller, id);
  void followUp(workflows, stopped);
  return stopped.guard;
}

/** For after a change of policy or people. */
export async function refreshApprovals({ db, workflows }: Services): Promise<void> {
  for (const stopped of await stopLeaversTurns(db)) void followUp(workflows, stopped);
  void followUp(workflows, { wake: await reviewPending(db) });
}
