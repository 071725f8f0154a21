import { type RawBuilder, type Selectable, sql } from "kysely";
import type { Page, Paging } from "../../core/api/route.ts";
import { type Approval, type ApprovalStatus, authorIds } from "../../core/approvals.ts";
import type { Channel, Person } from "../../core/people.ts";
import { judge, type Subject } from "../../core/policy/judge.ts";
import { countsFor, escalate, type Requirement } from "../../core/policy/requirements.ts";
import type { Policy } from "../../core/policy/rules.ts";
import { GRACE_MINUTES } from "../../core/sleeping.ts";
import { type Db, now, secondsFromNow, toPage } from "../database.ts";
import type { Tables } from "../tables.ts";
import { isRepeat, windowsOf } from "../verdicts.ts";

/** A vote, with its voter as they are now. */
type StoredVote = Person & {
  channel: Channel;
  reason: string | null;
  at: string;
  runAt: string | null;
  /** They were deactivated after casting it. */
  lapsed: boolean;
  /** Its time went by while the request waited for other votes. */
  missed: boolean;
};

export type ApprovalRow = Selectable<Tables["approvals"]> &
  Pick<
    Selectable<Tables["calls"]>,
    | "conversationId"
    | "turnId"
    | "tool"
    | "input"
    | "requesterId"
    | "channel"
    | "rule"
    | "happened"
    | "runAt"
    | "part"
    | "guardId"
  > & {
    subject: Subject;
    callStatus: Tables["calls"]["status"];
    requesterName: string;
    requesterRole: Person["role"];
    deciderName: string | null;
    votes: StoredVote[];
    aliases: string[];
    unlisted: boolean;
    /** Postgres's clock, which is the one that deadlines use. */
    now: Date;
  };

type Filter = Partial<Paging> & {
  id?: string;
  status?: ApprovalStatus | "settled";
  viewer?: Person;
};

/** Admins and approvers see every request. Members see their own, and those that they may decide. */
export function visibleTo(viewer: Person | undefined): RawBuilder<boolean> {
  if (viewer?.role !== "member") return sql`true`;
  return sql`(calls.requester_id = ${viewer.id} or approvals.audience && ${[viewer.role, viewer.email]})`;
}

/** Who may revoke a sleeping call, as SQL over `calls` and the approval that it may have. */
export function mayRevoke(person: Person): RawBuilder<boolean> {
  return sql`(calls.requester_id = ${person.id} or ${mayStopGuard(person)})`;
}

/** People approved the change together with its undo, so its requester alone cannot part the two. */
export function mayStopGuard({ id, role, email }: Person): RawBuilder<boolean> {
  if (role === "admin") return sql`true`;
  return sql`(coalesce(approvals.audience, '{approver}') && ${[role, email]}
    or (approvals.id is null and calls.requester_id = ${id}))`;
}

const votes = sql<StoredVote[]>`coalesce((
  select json_agg(vote order by at) from (
    select id, name, email, role, votes.channel, votes.reason, votes.created_at as at, votes.run_at as "runAt",
      coalesce(approvals.status = 'pending' and votes.run_at < ${secondsFromNow(-GRACE_MINUTES * 60)}, false) as missed,
      not active or coalesce(deactivated_at > votes.created_at, false) as lapsed
    from votes join people on people.id = votes.person_id where approval_id = approvals.id
  ) vote), '[]')`;

export const unlisted = sql<boolean>`(select owner_id is null from conversations where id = calls.conversation_id)`;

const aliases = sql<string[]>`array(
  select people.id from guests join people on email = any(known_emails) where guests.id = calls.requester_id)`;

export async function readRows(
  db: Db,
  { id, status, viewer, cursor, limit = 1 }: Filter,
): Promise<ApprovalRow[]> {
  let query = db
    .selectFrom("approvals")
    .innerJoin("calls", "calls.id", "approvals.callId")
    .innerJoin("people as requester", "requester.id", "calls.requesterId")
    .leftJoin("people as decider", "decider.id", "approvals.decidedBy")
    // By name, since a statement with a * is not prepared.
    .select(["approvals.id", "approvals.position", "approvals.digest", "approvals.status"])
    .select(["approvals.createdAt", "callId", "summary", "warning", "requirements", "audience"])
    .select(["windows", "editors", "askedAt", "remindedSeconds", "expiresAt", "settledAt"])
    .select(["decidedBy", "decidedThrough", "reason", "staleBecause", "askedAgainBecause"])
    .select([
      "conversationId",
      "turnId",
      "tool",
      "input",
      "subject",
      "requesterId",
      "channel",
      "rule",
      "happened",
      "runAt",
      "part",
      "guardId",
    ])
    .select(["calls.status as callStatus", "decider.name as deciderName"])
    .select(["requester.name as requesterName", "requester.role as requesterRole"])
    .select([votes.as("votes"), aliases.as("aliases"), unlisted.as("unlisted"), now.as("now")])
    .$narrowType<{ subject: Subject }>()
    .where(visibleTo(viewer));
  if (id) query = query.where("approvals.id", "=", id);
  if (status === "settled") query = query.where("approvals.status", "!=", "pending");
  else if (status) query = query.where("approvals.status", "=", status);
  if (cursor) query = query.where("approvals.position", "<", cursor);
  return query.orderBy("approvals.position", "desc").limit(limit).execute();
}

export function wasEdited({ editors }: ApprovalRow): boolean {
  return editors.some(({ isInherited }) => !isInherited);
}

/** The row as the policy now in force would have it. A request that no longer asks keeps its requirements. */
export function underPolicy(row: ApprovalRow, policy: Policy): ApprovalRow {
  const verdict = judge(
    policy,
    row.subject,
    { role: row.requesterRole, channel: row.channel },
    ...row.editors,
  );
  const windows = windowsOf(verdict, row.part, wasEdited(row));
  if (verdict.decision !== "ask") return { ...row, windows };
  // Policy alone cannot tell that a part which it allows repeats an unknown outcome.
  const kept = row.requirements.filter((each) => row.subject.parts && isRepeat(each));
  return { ...row, windows, requirements: [...verdict.requirements, ...kept] };
}

/** Counts the votes. While the call can still run, only voters who have the authority now are counted. */
export function toApproval(row: ApprovalRow): Approval {
  const { id, conversationId, turnId, callId, tool, input, summary, digest, status } = row;
  const editors = row.editors.map(({ id, name }) => ({ id, name }));
  const { decidedBy, deciderName, decidedThrough, settledAt, callStatus, remindedSeconds } = row;
  const requester = { id: row.requesterId, name: row.requesterName };
  const counts = (requirement: Requirement, vote: StoredVote): boolean =>
    !vote.lapsed &&
    !vote.missed &&
    countsFor(requirement, vote, authorIds({ requester, editors, aliases: row.aliases }));
  const requirements = row.requirements.map((each) => escalate(each, remindedSeconds));
  const isOpen = callStatus === "waiting";
  const counted = row.votes.filter(
    (vote) => !isOpen || requirements.some((each) => counts(each, vote)),
  );
  const runAt = counted.find((vote) => vote.runAt)?.runAt;
  return {
    ...{
      id,
      conversationId,
      turnId,
      callId,
      tool,
      input,
      summary,
      digest,
      status,
      requester,
      editors,
    },
    ...(row.aliases.length > 0 && { aliases: row.aliases }),
    ...(row.part === "change" && row.guardId && { guardId: row.guardId }),
    ...(row.unlisted && { unlisted: true }),
    warning: row.warning ?? undefined,
    staleBecause: row.staleBecause ?? undefined,
    ...(row.windows.length > 0 && { windows: row.windows }),
    ...(runAt && { runAt: new Date(runAt).toISOString() }),
    ...(isOpen && row.runAt && { asleepUntil: row.runAt.toISOString() }),
    ...(row.askedAgainBecause && { askedAgainBecause: row.askedAgainBecause }),
    createdAt: row.createdAt.toISOString(),
    expiresAt: row.expiresAt.toISOString(),
    remindedAt:
      remindedSeconds > 0
        ? new Date(row.askedAt.getTime() + remindedSeconds * 1000).toISOString()
        : undefined,
    requirements: requirements.map((each) => ({
      ...each,
      votes:
        !isOpen && status === "approved"
          ? each.approvals
          : counted.filter((vote) => counts(each, vote)).length,
    })),
    votes: counted.map(({ id, name, at, channel, reason }) => ({
      by: { id, name },
      at: new Date(at).toISOString(),
      channel,
      reason: reason ?? undefined,
    })),
    decision:
      decidedBy && deciderName && decidedThrough && settledAt
        ? {
            by: { id: decidedBy, name: deciderName },
            at: settledAt.toISOString(),
            channel: decidedThrough,
            reason: row.reason ?? undefined,
          }
        : undefined,
    happened: row.happened ?? undefined,
    outcome: isOpen || callStatus === "running" ? undefined : callStatus,
  };
}

export async function findApproval(
  db: Db,
  id: string,
  viewer?: Person,
): Promise<Approval | undefined> {
  const [row] = await readRows(db, { id, viewer });
  return row && toApproval(row);
}

/** For an approval that is known to exist, under its conversation's lock. */
export async function readRow(db: Db, id: string): Promise<ApprovalRow> {
  const [row] = await readRows(db, { id });
  if (!row) throw new Error("An approval vanished under its conversation's lock");
  return row;
}

export async function listApprovals(
  db: Db,
  viewer: Person,
  filter: Paging & Pick<Filter, "status">,
): Promise<Page<Approval> & { pending: number }> {
  const [rows, { pending }] = await Promise.all([
    readRows(db, { ...filter, viewer, limit: filter.limit + 1 }),
    db
      .selectFrom("approvals")
      .leftJoin("calls", "calls.id", "approvals.callId")
      .select(sql<number>`count(*)::integer`.as("pending"))
      .where("approvals.status", "=", "pending")
      .where(visibleTo(viewer))
      .executeTakeFirstOrThrow(),
  ]);
  return { ...toPage(rows, filter.limit, toApproval), pending };
}
