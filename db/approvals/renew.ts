import { sql } from "kysely";
import { nameCall } from "../../core/arguments.ts";
import type { Action } from "../../core/calls.ts";
import { ownRequirements, type Verdict } from "../../core/policy/judge.ts";
import { rulesOf } from "../../core/policy/requirements.ts";
import type { Call } from "../calls.ts";
import { now, secondsFromNow, type Tx } from "../database.ts";
import { readGuardsApproval } from "../guards/read.ts";
import { addNotice } from "../notices.ts";
import type { Request } from "../verdicts.ts";
import {
  announce,
  requestApproval,
  requirementColumns,
  updateApproval,
  voidVotesOf,
} from "./lifecycle.ts";
import type { ApprovalRow } from "./read.ts";

export type Renewal = {
  action: Action;
  digest: string;
  verdict: Verdict;
  /** Completes "Asked again, because …". */
  because: string;
  defaultSeconds: number;
};

/** Puts a call that was allowed long ago to people once more, as it is now, with no votes and no time. */
export async function askAgain(
  tx: Tx,
  call: Call & Request & { guardId: string | null },
  stored: ApprovalRow | undefined,
  { action, digest, verdict, because, defaultSeconds }: Renewal,
): Promise<void> {
  const { id: callId, conversationId, requesterId, channel } = call;
  const { input, subject, summary, warning = null } = action;
  const { windows = [], expiresInSeconds = defaultSeconds } = verdict;
  const requirements =
    verdict.decision === "ask"
      ? verdict.requirements
      : ownRequirements(subject, "Something changed after it was allowed.", "renewed");
  const rule = rulesOf(requirements);
  await tx
    .updateTable("calls")
    .set({ input: JSON.stringify(input), subject: JSON.stringify(subject), digest, rule })
    .set({ runAt: null, runBy: null })
    .where("id", "=", callId)
    .execute();
  tx.audit({
    ...{ kind: "approval.renewed", conversationId, callId, rule },
    details: { cause: because },
    content: { input, digest },
  });
  if (stored) {
    await voidVotesOf(tx, stored, stored.votes, "The request was made afresh");
    await updateApproval(tx, stored.id, {
      ...{ digest, summary, warning, ...requirementColumns(requirements, 0) },
      ...{ status: "pending", decidedBy: null, decidedThrough: null, reason: null },
      ...{ settledAt: null, askedAt: now, remindedSeconds: 0, askedAgainBecause: because },
      windows: JSON.stringify(windows),
      position: sql`default`,
      expiresAt: secondsFromNow(expiresInSeconds),
    });
    await announce(tx, stored.id);
  } else {
    const request = { callId, action, digest, requirements, windows, expiresInSeconds };
    // Whoever wrote an undo is no more "someone else" now than when its change was approved.
    const guards = call.guardId ? await readGuardsApproval(tx, call.guardId) : undefined;
    const editors = guards?.editors.map((editor) => ({ ...editor, isInherited: true as const }));
    await requestApproval(tx, { ...request, editors, askedAgainBecause: because });
  }
  const text = `${nameCall(action)} has not run, because ${because}. It waits for a new approval.`;
  await addNotice(tx, conversationId, { id: requesterId, channel }, { text, path: "/approvals" });
}
