import { sql } from "kysely";
import { isSatisfied } from "../core/approvals.ts";
import {
  type Action,
  deniedOutcome,
  type Outcome,
  staleOutcome,
  TOOL_CHANGED,
} from "../core/calls.ts";
import type { PartName } from "../core/guards.ts";
import type { Subject, Verdict } from "../core/policy/judge.ts";
import { rulesOf } from "../core/policy/requirements.ts";
import { areOpen, describeMoment, type Opening, type Window } from "../core/policy/windows.ts";
import { planStart } from "../core/sleeping.ts";
import type { Followup } from "../core/workflows.ts";
import { announce, settleAsStale } from "./approvals/lifecycle.ts";
import { type ApprovalRow, readRow, toApproval, underPolicy, wasEdited } from "./approvals/read.ts";
import { askAgain } from "./approvals/renew.ts";
import { type Call, finishCall } from "./calls.ts";
import { underLock } from "./conversations.ts";
import { type Db, now, secondsFromNow, type Tx } from "./database.ts";
import { appendEvent } from "./events.ts";
import { beginGuard } from "./guards/begin.ts";
import { readGuardsApproval } from "./guards/read.ts";
import { notify } from "./notifications.ts";
import { type Gate, readGate } from "./policy.ts";
import { putToSleep, type Sleep } from "./sleeping/sleep.ts";
import { judgeCall, type Request } from "./verdicts.ts";

/** Renewed every second. It is generous, because a false `unknown` is worse than a slow recovery. */
const CLAIM_SECONDS = 10;

export type NextCall = Call &
  Request & {
    running: boolean;
    errand: boolean;
    digest: string | null;
    approvalId: string | null;
    guardId: string | null;
    part: PartName | null;
    /** Set if it has slept. */
    runAt: Date | null;
    runBy: Date | null;
  };

/** The action as its tool describes it now. */
type Fresh = { action: Action; digest: string };

type Permit = { rule: string; approvers: string[] };

type Ruling =
  | { permit: Permit }
  | { sleep: Sleep }
  | { refusal: Outcome; rule?: string | undefined }
  /** With a verdict, people are asked again. Without one, the call is stale. */
  | { because: string; verdict?: Verdict };

/** The turn's earliest open call, unless it waits for people or sleeps: a later one may depend on it. */
export async function findNextCall(db: Db, turnId: string): Promise<NextCall | undefined> {
  const call = await db
    .selectFrom("calls")
    .innerJoin("turns", "turns.id", "calls.turnId")
    .leftJoin("approvals", "approvals.callId", "calls.id")
    .select(["calls.id", "turnId", "calls.conversationId", "tool", "input", "subject"])
    .select(["requesterId", "calls.channel", "calls.digest", "guardId", "part", "runAt", "runBy"])
    .select(["errand", "parkedUntil", "approvals.id as approvalId"])
    .select([
      "approvals.status as approvalStatus",
      sql<boolean>`calls.status = 'running'`.as("running"),
    ])
    .$narrowType<{ subject: Subject }>()
    .where("turnId", "=", turnId)
    .where("calls.status", "in", ["waiting", "running"])
    .orderBy("calls.position")
    .executeTakeFirst();
  if (!call || (call.runAt && call.parkedUntil)) return undefined;
  return (call.approvalStatus ?? "approved") === "approved" ? call : undefined;
}

/**
 * Takes the one chance to run a call: a call leaves `waiting` once and never returns to it. One that
 * may not run now gets its result instead, or sleeps, or is put to people again.
 */
export async function claimCall(
  db: Db,
  seen: NextCall,
  fresh: Fresh | undefined,
  approvalSeconds: number,
): Promise<Followup & { claimed?: true }> {
  return underLock(db, seen.conversationId, async (tx) => {
    const call = await findNextCall(tx, seen.turnId);
    if (call?.id !== seen.id || call.digest !== seen.digest || call.running) return {};
    const gate = await readGate(tx, { hold: true });
    const stored = call.approvalId ? await readRow(tx, call.approvalId) : undefined;
    const ruling = fresh
      ? await authorise(tx, gate, call, stored, fresh)
      : { because: TOOL_CHANGED };
    if ("sleep" in ruling) return putToSleep(tx, call, stored, ruling.sleep);
    if ("because" in ruling) {
      const { because, verdict } = ruling;
      if (fresh && verdict)
        await askAgain(tx, call, stored, {
          ...fresh,
          because,
          verdict,
          defaultSeconds: approvalSeconds,
        });
      else if (stored) await settleAsStale(tx, stored, because);
      else await finishCall(tx, call.id, "waiting", staleOutcome(because));
      return {};
    }
    if ("permit" in ruling) await startCall(tx, gate, call, ruling.permit);
    else await refuseCall(tx, call, ruling);
    if (call.runAt) await (stored ? announce(tx, stored.id) : notify(tx, "inbox"));
    if (!("permit" in ruling)) return {};
    const digests = fresh?.action.partDigests;
    return { claimed: true, ...(digests && (await beginGuard(tx, call, digests))) };
  });
}

async function startCall(tx: Tx, gate: Gate, call: NextCall, permit: Permit): Promise<void> {
  const { id: callId, turnId, conversationId, tool, input, digest, guardId, part } = call;
  const { rule, approvers } = permit;
  await tx
    .updateTable("calls")
    .set({ status: "running", rule, startedAt: now, claimExpiresAt: secondsFromNow(CLAIM_SECONDS) })
    .where("id", "=", callId)
    .execute();
  const change = call.subject.parts && { part: "change", runs: call.subject.parts.change.tool };
  tx.audit({
    kind: "call.started",
    by: { id: call.requesterId, channel: call.channel },
    ...{ conversationId, callId, rule },
    details: {
      tool,
      approvers,
      policyVersion: gate.version,
      ...change,
      ...(part && { part, guardId }),
    },
    content: { input, digest },
  });
  if (part === "check") return;
  await appendEvent(tx, conversationId, {
    type: "tool.started",
    turnId,
    callId,
    tool,
    input,
    rule,
    ...(part === "undo" && !call.approvalId && approvers.length > 0 && { covered: true }),
  });
}

async function refuseCall(
  tx: Tx,
  { id }: NextCall,
  { refusal, rule }: { refusal: Outcome; rule?: string | undefined },
): Promise<void> {
  if (rule) await tx.updateTable("calls").set({ rule }).where("id", "=", id).execute();
  await finishCall(tx, id, "waiting", refusal);
}

/** The last look, at the action, the policy, each voter's authority and the clock as they all are now. */
async function authorise(
  tx: Tx,
  gate: Gate,
  call: NextCall,
  stored: ApprovalRow | undefined,
  { action: { subject }, digest }: Fresh,
): Promise<Ruling> {
  // No model is waiting to hear that such a call went stale, and to make it again.
  const mayAskAgain = call.runAt !== null || call.part === "undo";
  const isSame = digest === (stored ?? call).digest;
  if (!isSame && !mayAskAgain) return { because: TOOL_CHANGED };

  const approval =
    stored ?? (call.guardId ? await readGuardsApproval(tx, call.guardId) : undefined);
  const verdict = await judgeCall(tx, mayAskAgain ? { ...gate, freeze: { frozen: false } } : gate, {
    ...{ ...call, subject },
    editors: approval?.editors,
    isEdited: stored && wasEdited(stored),
  });
  if (verdict.decision === "deny")
    return { refusal: deniedOutcome(verdict.explanation), rule: verdict.rule };

  const { windows = [] } = verdict;
  const timeZone = windows[0]?.timeZone;
  const start = whenToStart(call, stored, windows, gate.now);
  if (start && gate.now >= start.closesAt) {
    const output = `Not run: it had to start by ${describeMoment(start.closesAt, timeZone)}, and that has passed.`;
    return { refusal: { status: "expired", output } };
  }

  const changed = (because: string): Ruling => (mayAskAgain ? { because, verdict } : { because });
  if (!isSame) return changed(TOOL_CHANGED);
  if (gate.freeze.frozen) return changed("all tools were frozen when it was due");
  const permit = findPermit(
    verdict,
    stored ? underPolicy({ ...stored, subject }, gate.policy) : undefined,
    approval,
  );
  if (!permit) return changed("the policy or its approvers changed");
  if (start && gate.now < start.opensAt)
    return { sleep: { ...start, rule: permit.rule, timeZone } };
  return areOpen(windows, gate.now) ? { permit } : changed("its window changed");
}

/** Undefined if nothing has it wait. A call that has slept keeps to the opening that it was promised. */
function whenToStart(
  { runAt, runBy }: NextCall,
  stored: ApprovalRow | undefined,
  windows: Window[],
  now: Date,
): Opening | undefined {
  if (runAt && runBy) return { opensAt: runAt, closesAt: runBy };
  const chosen = stored?.votes.find((vote) => vote.runAt)?.runAt;
  if (chosen) return planStart(windows, new Date(chosen), now);
  return areOpen(windows, now) ? undefined : planStart(windows, undefined, now);
}

/** A call stands on its `own` approval if it has one. If not, on an allow rule or the votes for its guarded change. */
function findPermit(
  { decision, rule = "", requirements }: Verdict,
  own: ApprovalRow | undefined,
  guards: ApprovalRow | undefined,
): Permit | undefined {
  if (!own && decision === "allow") return { rule, approvers: [] };
  const row = own ?? (guards && { ...guards, requirements, callStatus: "waiting" as const });
  const approval = row && toApproval(row);
  if (!row || !approval || !isSatisfied(approval)) return undefined;
  const counted = row.votes.filter(({ id }) => approval.votes.some(({ by }) => by.id === id));
  return { rule: rulesOf(approval.requirements), approvers: counted.map(({ email }) => email) };
}

export type Claim = {
  /** The call was given up as `unknown`. */
  lost: boolean;
  stopping: boolean;
  frozen: boolean;
};

export async function renewClaim(db: Db, id: string): Promise<Claim> {
  return db
    .updateTable("calls")
    .from(["turns", "installation"])
    .set({ claimExpiresAt: secondsFromNow(CLAIM_SECONDS) })
    .whereRef("turns.id", "=", "calls.turnId")
    .where("calls.id", "=", id)
    .returning([
      sql<boolean>`calls.status <> 'running'`.as("lost"),
      "turns.stopping",
      sql<boolean>`(freeze_state ->> 'frozen')::boolean`.as("frozen"),
    ])
    .executeTakeFirstOrThrow();
}
