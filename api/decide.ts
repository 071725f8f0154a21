import type { Decision } from "../core/api/approvals.ts";
import { type Approval, describeStatus, whyNotDecider } from "../core/approvals.ts";
import { Refusal } from "../core/errors.ts";
import { scrub } from "../core/masking.ts";
import type { Caller, Person } from "../core/people.ts";
import { storable } from "../core/text.ts";
import { findApproval, settleApproval } from "../db/approvals.ts";
import type { Db } from "../db/database.ts";
import { readSecrets } from "../db/models.ts";
import type { Services } from "./services.ts";

export async function requireApproval(db: Db, id: string, viewer?: Person): Promise<Approval> {
  const approval = await findApproval(db, id, viewer);
  if (!approval) throw new Refusal(404, "There is no such approval.");
  return approval;
}

/** The one way in which a person decides, from any channel. The row decides; the signal only wakes. */
export async function decide(
  { db, keys, workflows }: Services,
  caller: Caller,
  id: string,
  { decision, digest, reason = "" }: Decision,
): Promise<Approval> {
  const approval = await requireApproval(db, id);
  const objection = whyNotDecider(caller, approval);
  if (objection) throw new Refusal(403, objection);

  const decided = await settleApproval(db, approval, {
    status: decision === "approve" ? "approved" : "denied",
    by: caller,
    digest: storable(digest),
    reason: scrub(reason, await readSecrets(db, keys)),
  });
  const settled = decided ?? (await settleApproval(db, approval, { status: "expired" }));
  if (settled) void workflows.wakeApproval(id);
  if (decided) return decided;

  const current = await requireApproval(db, id);
  const changed = "The digest is not this request's. Look at the request again before deciding.";
  throw new Refusal(409, current.status === "pending" ? changed : describeStatus(current));
}
