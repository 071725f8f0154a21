import { type Selectable, sql } from "kysely";
import type { Page, Paging } from "../../core/api/route.ts";
import { Refusal } from "../../core/errors.ts";
import type { Person } from "../../core/people.ts";
import type { Run, Schedule, Timing } from "../../core/schedules.ts";
import { SLACK } from "../../core/slack.ts";
import { excerpt } from "../../core/text.ts";
import { describeTiming, nextTimes, SHOWN_RUNS } from "../../core/timing.ts";
import { type Db, now, type Tx, toPage } from "../database.ts";
import { holdPerson } from "../people.ts";
import type { ScheduleTables } from "./tables.ts";

export type ScheduleRow = Selectable<ScheduleTables["schedules"]> & {
  status: Schedule["status"];
  ownerName: string;
  channelName: string | null;
  now: Date;
};

/** Over `schedules` and its owner in `people`. So it ends in the very commit that deactivates them. */
export const STATUS = sql<Schedule["status"]>`case
  when not people.active or people.deactivated_at > schedules.resumed_at then 'ended'
  when schedules.paused_because is not null then 'paused' else 'active' end`;

export const ENDED = "Its owner was deactivated.";

export function readRows(
  db: Db,
  only: { "schedules.id"?: string; ownerId?: string } = {},
): Promise<ScheduleRow[]> {
  const channelName = sql<string | null>`(
    select max(name) from destinations where connection = ${SLACK} and destination = slack_channel)`;
  return db
    .selectFrom("schedules")
    .innerJoin("people", "people.id", "ownerId")
    .selectAll("schedules")
    .select([STATUS.as("status"), "people.name as ownerName", channelName.as("channelName")])
    .select(now.as("now"))
    .where((eb) => eb.and(only))
    .orderBy(sql`lower(schedules.name)`)
    .orderBy("schedules.id")
    .execute();
}

export async function findRow(db: Db, id: string): Promise<ScheduleRow | undefined> {
  return (await readRows(db, { "schedules.id": id }))[0];
}

/**
 * Every change to a schedule, and every start of a run, happens under its row lock, which is taken
 * before any conversation's. Its owner cannot be deactivated meanwhile.
 */
export function underScheduleLock<T>(
  db: Db,
  id: string,
  change: (tx: Tx, row: ScheduleRow | undefined) => Promise<T>,
): Promise<T> {
  return db.transact(async (tx) => {
    const locked = await tx
      .selectFrom("schedules")
      .select("ownerId")
      .where("id", "=", id)
      .forNoKeyUpdate()
      .executeTakeFirst();
    if (locked) await holdPerson(tx, locked.ownerId);
    return change(tx, locked && (await findRow(tx, id)));
  });
}

/** Someone else's looks just like one that does not exist, except to an admin. */
export function requireVisible(row: ScheduleRow | undefined, viewer: Person): ScheduleRow {
  if (row && (row.ownerId === viewer.id || viewer.role === "admin")) return row;
  throw new Refusal(404, "You have no such schedule or trigger.");
}

/** Runs act as their owner, so not even an admin can change or begin them. */
export function requireOwn(row: ScheduleRow | undefined, viewer: Person): ScheduleRow {
  const visible = requireVisible(row, viewer);
  if (visible.ownerId === viewer.id) return visible;
  throw new Refusal(403, "Only its owner can do this. An admin can pause or delete it.");
}

export function timingOf({ cron, timeZone }: ScheduleRow): Timing | undefined {
  return cron === null || timeZone === null ? undefined : { cron, timeZone };
}

/** An overdue time is among them, since its run is still to come. The others that were missed are not. */
export function comingTimes(row: ScheduleRow, count: number): Date[] {
  const { dueAt, status } = row;
  const timing = timingOf(row);
  if (!timing || !dueAt || status !== "active") return [];
  return [
    dueAt,
    ...nextTimes(timing, new Date(Math.max(dueAt.getTime(), row.now.getTime())), count - 1),
  ];
}

const RUN_STATUS = sql<Run["status"]>`case
  when runs.status <> 'running' then runs.status
  when turns.status = 'finished' then turns.reason
  when exists (select from calls join approvals on call_id = calls.id
    where calls.turn_id = turns.id and approvals.status = 'pending') then 'asking'
  else 'running' end`;

const OUTCOME = sql<string | null>`case when turns.reason = 'answered'
  then (select left(text, 1000) from messages where turn_id = turns.id and role = 'assistant' order by step desc limit 1)
  else (select data ->> 'error' from events where turn_id = turns.id and data ->> 'type' = 'turn.finished') end`;

const NOTE = sql<string | null>`coalesce(runs.note, (
  select 'Its post in Slack ' || case status when 'failed' then 'failed. ' else 'is in doubt. ' end || problem
  from deliveries where conversation_id = runs.conversation_id and kind = 'reply'
    and status in ('failed', 'unknown') limit 1))`;

export async function listRuns(
  db: Db,
  { id, ownerId }: ScheduleRow,
  viewer: Person,
  { limit, cursor, begun = false }: Paging & { begun?: boolean },
): Promise<Page<Run>> {
  let query = db
    .selectFrom("runs")
    .leftJoin("turns", "turns.id", "runs.turnId")
    .select(["runs.position", "cause", "repeats", "runs.conversationId", "startedAt"])
    .select(sql<Date>`coalesce(planned_at, runs.created_at)`.as("at"))
    .select([RUN_STATUS.as("status"), OUTCOME.as("outcome"), NOTE.as("note")])
    .where("scheduleId", "=", id);
  if (cursor) query = query.where("runs.position", "<", cursor);
  if (begun) query = query.where("startedAt", "is not", null);
  const rows = await query
    .orderBy("runs.position", "desc")
    .limit(limit + 1)
    .execute();
  const isOwn = ownerId === viewer.id;
  return toPage(rows, limit, ({ position, at, startedAt, conversationId, outcome, ...run }) => ({
    ...run,
    id: position,
    at: at.toISOString(),
    startedAt: startedAt?.toISOString() ?? null,
    conversationId: isOwn ? conversationId : null,
    outcome: isOwn && outcome ? excerpt(outcome, 200) : null,
  }));
}

export async function countWaiting(db: Db, scheduleId: string): Promise<number> {
  const { count } = await db
    .selectFrom("runs")
    .select(sql<number>`count(*)::integer`.as("count"))
    .where("scheduleId", "=", scheduleId)
    .where("status", "=", "waiting")
    .executeTakeFirstOrThrow();
  return count;
}

export async function toSchedule(
  db: Db,
  row: ScheduleRow,
  viewer: Person,
  roveUrl: string,
): Promise<Schedule> {
  const { id, name, cron, timeZone, status, slackChannel, ownerId } = row;
  const timing = timingOf(row);
  const [lastRun = null] = (await listRuns(db, row, viewer, { limit: 1, begun: true })).items;
  return {
    ...{ id, name, cron, timeZone, status, lastRun },
    owner: { id: ownerId, name: row.ownerName },
    prompt: ownerId === viewer.id ? row.prompt : null,
    when: timing ? describeTiming(timing) : "When an alert arrives",
    nextRuns: comingTimes(row, SHOWN_RUNS).map((time) => time.toISOString()),
    alertUrl: timing ? null : `${roveUrl}/api/triggers/${id}/alerts`,
    slackChannel: slackChannel ? { id: slackChannel, name: row.channelName ?? slackChannel } : null,
    because: status === "ended" ? ENDED : row.pausedBecause,
    waitingAlerts: timing ? 0 : await countWaiting(db, id),
  };
}
