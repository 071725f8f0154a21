import { sql } from "kysely";
import type { Page, Paging } from "../../core/api/route.ts";
import {
  type Expiring,
  type Forecast,
  nextSweepAfter,
  type Periods,
} from "../../core/retention.ts";
import { type Db, now, toPage } from "../database.ts";
import {
  afterDays,
  expiredBy,
  expiryOf,
  HAS_CONTENT,
  IS_HELD,
  LAST_KNOWN,
  NOTHING_KNOWN,
  PLACE_NAME,
  PLACED,
  periodOf,
  STATE,
} from "./conditions.ts";
import { readPeriods } from "./periods.ts";

/** When a conversation's content will be erased if it stays idle. Null under a legal hold. */
export async function readExpiry(db: Db, conversationId: string): Promise<Date | null> {
  // One that is empty has its first content still to come.
  const idleSince = sql`case when ${HAS_CONTENT} then conversations.updated_at else ${now} end`;
  const { rows } = await sql<{ at: Date }>`
    select ${afterDays(idleSince, periodOf(await readPeriods(db), LAST_KNOWN))} as at
    from ${PLACED} where conversations.id = ${conversationId} and not ${IS_HELD}
  `.execute(db);
  return rows[0]?.at ?? null;
}

async function readClock(db: Db): Promise<Date> {
  return (await db.selectNoFrom(now.as("at")).executeTakeFirstOrThrow()).at;
}

export async function forecast(db: Db, tried: Partial<Periods>): Promise<Forecast> {
  const [saved, present] = await Promise.all([readPeriods(db), readClock(db)]);
  const { privateDays = saved.privateDays, publicDays = saved.publicDays } = tried;
  const periods = { privateDays, publicDays };
  const at = nextSweepAfter(present);
  const candidates = sql<{ state: Expiring["state"]; expiry: Date }>`(
    select ${STATE} as state, ${expiryOf(periods, LAST_KNOWN)} as expiry
    from ${PLACED} where ${expiredBy(at, periods, NOTHING_KNOWN)} offset 0)`;
  const counts = {
    due: sql`state = 'due' and expiry <= ${at}`,
    held: sql`state = 'held' and expiry <= ${at}`,
    busy: sql`state = 'busy' and expiry <= ${at}`,
    dueNow: sql`state = 'due' and expiry <= ${present}`,
    ifUnconfirmed: sql`state = 'due' and expiry > ${at}`,
  };
  const counted = await db
    .selectFrom(candidates.as("candidates"))
    .select(
      (Object.keys(counts) as (keyof typeof counts)[]).map((name) =>
        sql<number>`(count(*) filter (where ${counts[name]}))::integer`.as(name),
      ),
    )
    .executeTakeFirstOrThrow();
  return { at: at.toISOString(), ...counted };
}

/** Those written to longest ago come first. */
export async function listExpiring(
  db: Db,
  { limit, cursor = "0" }: Paging,
): Promise<Page<Expiring>> {
  const [periods, present] = await Promise.all([readPeriods(db), readClock(db)]);
  type Row = Pick<Expiring, "id" | "place" | "state"> & {
    position: string;
    updatedAt: Date;
    expiry: Date;
  };
  const { rows } = await sql<Row>`
    select conversations.id, position, updated_at, ${PLACE_NAME} as place, ${STATE} as state,
      ${expiryOf(periods, LAST_KNOWN)} as expiry
    from ${PLACED}
    where position > ${cursor} and ${expiredBy(nextSweepAfter(present), periods, LAST_KNOWN)}
    order by position limit ${limit + 1}
  `.execute(db);
  return toPage(rows, limit, ({ id, place, state, updatedAt, expiry }) => ({
    ...{ id, place, state },
    lastActivityAt: updatedAt.toISOString(),
    expiresAt: expiry.toISOString(),
  }));
}
