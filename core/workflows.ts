import type { ApprovalStatus } from "./approvals.ts";
import type { ChannelActivities } from "./channels.ts";
import type { TurnRef } from "./conversations.ts";
import type { GuardActivities } from "./guards.ts";
import type { Job } from "./jobs.ts";
import type { KnowledgeActivities } from "./knowledge.ts";
import type { McpActivities } from "./mcp.ts";
import type { ProposalActivities } from "./proposals.ts";
import type { ResumeActivities } from "./resume.ts";
import type { RetentionActivities } from "./retention.ts";
import type { ScheduleActivities } from "./schedules.ts";
import type { SleepActivities } from "./sleeping.ts";

// Everything here passes through Temporal's history, so it holds ids and statuses, never text.

/** A call that has no result yet. It has no approval if a rule allowed it. */
export type OpenCall = { callId: string; approvalId: string | null };

/** `isNew` is false for a turn that reconcile takes up. */
export type TurnStart = TurnRef & { isNew?: boolean };

/** Each activity begins from the rows, so any of them is safe to repeat. */
export type Activities = TurnActivities &
  McpActivities &
  KnowledgeActivities &
  RetentionActivities &
  ResumeActivities &
  ChannelActivities &
  ProposalActivities &
  ScheduleActivities &
  SleepActivities &
  GuardActivities;

export type TurnActivities = {
  /** Takes the turn's next model step and gives the calls to settle, or "finished". */
  askModel(turnId: string): Promise<OpenCall[] | "finished">;
  /** Runs the turn's earliest open call, if it is allowed to run. */
  runNextCall(turnId: string): Promise<void>;
  failTurn(turnId: string): Promise<void>;
  /** Expires the approval or sends its reminder if either is due, and says how long until the next is. */
  checkApproval(approvalId: string): Promise<{ status: ApprovalStatus; remainingMs: number }>;
  startLostTurns(): Promise<number>;
  wakeSettledApprovals(): Promise<number>;
  wakeDueJobs(): Promise<number>;
  clearLapsed(): Promise<void>;
};

/**
 * Tells Temporal about rows that are already committed. Starts and wakes never reject: when one is
 * lost, the reconcile workflow makes up for it.
 */
export type Workflows = {
  startTurn(turn: TurnStart): Promise<void>;
  wakeApproval(approvalId: string): Promise<void>;
  /** Starts it, or has the one that runs look at its rows again. */
  wakeJob(job: Job): Promise<void>;
  runningTurnIds(): Promise<Set<string>>;
};

/** A passing fault: Temporal is to try the activity again after this long. */
export class RetryLater extends Error {
  readonly delayMs: number;

  constructor(delayMs: number) {
    super("Retry later");
    this.delayMs = delayMs;
  }
}

/** What Temporal must be told once a change is committed. */
export type Followup = { start?: TurnRef; wake?: string[]; job?: Job };

export async function followUp(
  workflows: Workflows,
  { start, wake = [], job }: Followup,
): Promise<void> {
  await Promise.all([
    start && workflows.startTurn(start),
    job && workflows.wakeJob(job),
    ...wake.map(workflows.wakeApproval),
  ]);
}
