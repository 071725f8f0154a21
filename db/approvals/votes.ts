import type { Decision } from "../../core/api/approvals.ts";
import {
  type Approval,
  describeStatus,
  hasVoted,
  whyNotApprover,
  whyNotDecider,
} from "../../core/approvals.ts";
import type { Action } from "../../core/calls.ts";
import { Refusal } from "../../core/errors.ts";
import type { Caller, Person } from "../../core/people.ts";
import { ownRequirements } from "../../core/policy/judge.ts";
import { rulesOf } from "../../core/policy/requirements.ts";
import { whyNotAt } from "../../core/sleeping.ts";
import { underLock } from "../conversations.ts";
import { type Db, now, secondsFromNow, type Tx } from "../database.ts";
import { holdPerson } from "../people.ts";
import { readGate } from "../policy.ts";
import { judgeCall } from "../verdicts.ts";
import {
  about,
  announce,
  requirementColumns,
  review,
  settle,
  settleIfSatisfied,
  updateApproval,
  voidVotesOf,
} from "./lifecycle.ts";
import { type ApprovalRow, readRow, toApproval } from "./read.ts";

type Target = Pick<Approval, "id" | "conversationId">;

type Attempt = {
  decision: "approve" | "deny" | "edit";
  digest: string;
  act(tx: Tx, row: ApprovalRow): Promise<Approval | Refusal>;
};

/** Checks the person as they are at this moment, then acts. A refusal is returned, so that its entry commits. */
function attempt(
  db: Db,
  by: Caller,
  { id, conversationId }: Target,
  { decision, digest, act }: Attempt,
): Promise<Approval | Refusal> {
  return underLock(db, conversationId, async (tx) => {
    const person = await holdPerson(tx, by.id);
    const row = await review(tx, id);
    const result = findObjection(person, toApproval(row), decision, digest) ?? (await act(tx, row));
    if (result instanceof Refusal)
      tx.audit({
        kind: "vote.refused",
        by: { id: by.id, channel: by.channel },
        ...about(row),
        details: { decision },
        content: { cause: result.message },
      });
    return result;
  });
}

function findObjection(
  person: Person | undefined,
  approval: Approval,
  decision: Attempt["decision"],
  digest: string,
): Refusal | undefined {
  if (!person) return new Refusal(403, "Your account is deactivated.");
  const lacking = (decision === "approve" ? whyNotApprover : whyNotDecider)(person, approval);
  if (lacking) return new Refusal(403, lacking);
  if (approval.status !== "pending") return new Refusal(409, describeStatus(approval));
  if (approval.digest !== digest)
    return new Refusal(
      409,
      "This request has changed, or that is not its digest. Look at it again before deciding.",
    );
  if (decision === "approve" && hasVoted(person, approval)) {
    return new Refusal(
      409,
      "You have already approved this request. It is waiting for someone else.",
    );
  }
  return undefined;
}

export function castVote(
  db: Db,
  by: Caller,
  target: Target,
  { decision, digest, reason: given, runAt: asked }: Decision,
): Promise<Approval | Refusal> {
  const reason = given || null;
  async function act(tx: Tx, row: ApprovalRow): Promise<Approval | Refusal> {
    // Approving now would only use the request up. This way it can still be approved afterwards.
    if (decision === "approve" && (await readGate(tx)).freeze.frozen) {
      return new Refusal(
        409,
        "All tools are frozen. Approve this once an admin has lifted the freeze.",
      );
    }
    const approval = toApproval(row);
    const time = decision === "approve" ? (asked ?? approval.runAt) : undefined;
    const runAt = time ? new Date(time) : undefined;
    const objection = runAt && whyNotAt(runAt, approval, row.now);
    if (objection) return new Refusal(400, `runAt: ${objection}`);
    tx.audit({
      kind: "vote.cast",
      by,
      ...about(row),
      details: { decision, tool: approval.tool, ...(runAt && { runAt: runAt.toISOString() }) },
      // With the arguments, one person's entries alone say what they approved.
      content: { input: approval.input, digest, reason: reason ?? undefined },
    });
    const own = { approvalId: row.id, personId: by.id };
    if (decision === "deny") {
      await tx
        .deleteFrom("votes")
        .where((eb) => eb.and(own))
        .execute();
      return settle(tx, row, "denied", { by, reason });
    }
    await tx
      .insertInto("votes")
      .values({ ...own, channel: by.channel, reason, runAt })
      .execute();
    return (await settleIfSatisfied(tx, await readRow(tx, row.id))) ?? announce(tx, row.id);
  }
  return attempt(db, by, target, { decision, digest, act });
}

export type Edit = {
  /** The digest of the action that the editor was shown. */
  digest: string;
  /** The new action, or why its arguments are invalid. */
  described: { action: Action; digest: string } | Refusal;
  defaultSeconds: number;
};

/** Puts a new action in the request's place: judged afresh, with no votes and a new deadline. */
export function editAction(
  db: Db,
  by: Caller,
  target: Target,
  edit: Edit,
): Promise<Approval | Refusal> {
  async function act(tx: Tx, row: ApprovalRow): Promise<Approval | Refusal> {
    if (edit.described instanceof Refusal) return edit.described;
    const { action, digest } = edit.described;
    if (digest === row.digest)
      return new Refusal(400, "input: These are the arguments that it already has.");
    const { input, subject, summary, warning = null } = action;
    const gate = await readGate(tx);
    const editors = [
      ...row.editors.filter(({ id }) => id !== by.id),
      { id: by.id, name: by.name, role: by.role, channel: by.channel },
    ];
    const verdict = await judgeCall(tx, gate, { ...row, subject, editors, isEdited: true });
    if (verdict.decision === "deny")
      return new Refusal(400, `The edit was not saved. ${verdict.explanation}`);
    // An edit is not a yes, so even an action that a rule allows waits for one.
    const requirements =
      verdict.decision === "ask"
        ? verdict.requirements
        : ownRequirements(subject, "The arguments were edited.", "edited");
    const rule = rulesOf(requirements);

    tx.audit({
      kind: "approval.edited",
      by,
      ...about(row),
      rule,
      details: { policyVersion: gate.version },
      content: { input, digest },
    });
    await voidVotesOf(tx, row, row.votes, "The arguments were edited");
    await tx
      .updateTable("calls")
      .set({ input: JSON.stringify(input), subject: JSON.stringify(subject), digest, rule })
      .where("id", "=", row.callId)
      .execute();
    await updateApproval(tx, row.id, {
      ...{ digest, summary, warning, ...requirementColumns(requirements, 0) },
      editors: JSON.stringify(editors),
      windows: JSON.stringify(verdict.windows ?? []),
      askedAt: now,
      remindedSeconds: 0,
      expiresAt: secondsFromNow(verdict.expiresInSeconds ?? edit.defaultSeconds),
    });
    return announce(tx, row.id);
  }
  return attempt(db, by, target, { decision: "edit", digest: edit.digest, act });
}
