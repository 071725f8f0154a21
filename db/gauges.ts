/** How much work waits, and for how long. None of it reads the events, or any finished work. */
import { type RawBuilder, sql } from "kysely";
import { TROUBLED, UNDER_WAY } from "../core/guards.ts";
import { STUCK_SECONDS } from "../core/operations.ts";
import type { Db } from "./database.ts";
import { expiryOf, HAS_CONTENT, LAST_KNOWN, PLACED, STATE } from "./retention/conditions.ts";
import { readPeriods } from "./retention/periods.ts";

const STUCK_SINCE = sql`now() - make_interval(secs => ${STUCK_SECONDS})`;

/** Nothing has moved in them for a while, and they wait for no person and no set time. */
const STUCK_TURNS = sql<number>`(
  select count(*)::integer from turns where status = 'running' and greatest(moved_at, parked_until) < ${STUCK_SINCE}
  and not exists (
    select from calls left join approvals on approvals.call_id = calls.id
    where calls.turn_id = turns.id and calls.status in ('waiting', 'running')
      and (calls.claim_expires_at > ${STUCK_SINCE}
        or coalesce(approvals.settled_at, approvals.expires_at) > ${STUCK_SINCE})))`;

export async function countStuckTurns(db: Db): Promise<number> {
  return (await db.selectNoFrom(STUCK_TURNS.as("count")).executeTakeFirstOrThrow()).count;
}

function count(rows: RawBuilder<unknown>): RawBuilder<number> {
  return sql`(select count(*)::integer from ${rows})`;
}

/** In seconds, and 0 if there are no such rows. */
function oldest(moment: RawBuilder<unknown>, rows: RawBuilder<unknown>): RawBuilder<number> {
  return sql`(select greatest(0, round(extract(epoch from now() - min(${moment}))))::float8 from ${rows})`;
}

const PENDING = sql`approvals where status = 'pending'`;
const UNSENT = sql`deliveries where finished_at is null`;
const UNPLANNED = sql`undelivered_events join events using (conversation_id, seq)`;

const GAUGES = {
  runningTurns: count(sql`turns where status = 'running' and parked_until is null`),
  queuedTurns: count(sql`turns where status = 'queued'`),
  stuckTurns: STUCK_TURNS,
  pendingApprovals: count(PENDING),
  oldestApproval: oldest(sql`asked_at`, PENDING),
  stuckApprovals: count(sql`${PENDING} and expires_at < ${STUCK_SINCE}`),
  unknownOutcomes: count(sql`calls where status = 'unknown' and happened is null`),
  sleepingCalls: count(sql`calls where status = 'waiting' and run_at is not null`),
  guards: count(sql`guards where not dismissed and status = any(${UNDER_WAY})`),
  troubledGuards: count(sql`guards where not dismissed and status = any(${TROUBLED})`),
  waitingArrivals: count(sql`arrivals`),
  deliveryBacklog: sql<number>`${count(UNSENT)} + ${count(sql`undelivered_events`)}`,
  oldestDelivery: sql<number>`greatest(${oldest(sql`created_at`, UNSENT)}, ${oldest(sql`created_at`, UNPLANNED)})`,
  undelivered: count(sql`deliveries where status in ('failed', 'unknown') and not dismissed`),
  waitingDocuments: count(sql`documents where status = 'waiting'`),
  mcpServersDown: count(sql`mcp_servers where enabled and status in ('down', 'needs-sign-in')`),
  frozen: count(sql`installation where (freeze_state ->> 'frozen')::boolean`),
  databaseBytes: sql<number>`pg_database_size(current_database())::float8`,
};

export type Gauges = Record<keyof typeof GAUGES | "retentionLag", number>;

export async function readGauges(db: Db): Promise<Gauges> {
  const periods = await readPeriods(db);
  const expiry = expiryOf(periods, LAST_KNOWN);
  const erasable = sql`(select ${expiry} as expiry from ${PLACED}
    where ${HAS_CONTENT} and ${expiry} < now() and ${STATE} = 'due' offset 0) erasable`;
  const columns = Object.entries({ ...GAUGES, retentionLag: oldest(sql`expiry`, erasable) });
  return db.transact(async (tx) => {
    // Compiling so long a query would take longer than running it.
    await sql`set local jit = off`.execute(tx);
    const row = tx.selectNoFrom(columns.map(([name, value]) => value.as(name)));
    return row.$castTo<Gauges>().executeTakeFirstOrThrow();
  });
}
