/** A sweep has each channel confirm that it is public, before it lets that keep content longer. */
import { sql } from "kysely";
import type { Place } from "../../core/channels.ts";
import { type Db, now, secondsFromNow } from "../database.ts";
import { expiredBy, NOTHING_KNOWN, PLACED } from "./conditions.ts";
import { readPeriods } from "./periods.ts";
import { lockSweep, type SweepRow } from "./sweeps.ts";

/** An erasure cannot be undone, so a short outage must not cause one. */
const RETRY_SECONDS = [10, 60, 600];
const AT_ONCE = 20;

export type Question = Place & { tries: number; isDue: boolean };

/** Destinations on whose answer a conversation's fate hangs, those that can be asked now first. */
export async function listQuestions(db: Db, { startedAt }: SweepRow): Promise<Question[]> {
  const periods = await readPeriods(db);
  const longest = Math.max(periods.privateDays, periods.publicDays);
  const either = { privateDays: longest, publicDays: longest };
  const { rows } = await sql<Question>`
    select connection, tenant, destination, coalesce(tries, 0) as tries,
      coalesce(retry_at <= ${now}, true) as is_due
    from (
      select distinct connection, tenant, destination from ${PLACED}
      where not direct and (checked_at is null or checked_at < ${startedAt})
        and ${expiredBy(startedAt, periods, NOTHING_KNOWN)}
        and not ${expiredBy(startedAt, either, NOTHING_KNOWN)}
    ) doubtful left join unconfirmed_destinations using (connection, tenant, destination)
    where tries is null or retry_at is not null
    order by is_due desc, tries limit ${AT_ONCE}
  `.execute(db);
  return rows;
}

/** The destination's row tells whether it answered. A settled question calls for another pass. */
export async function noteAsked(db: Db, sweep: SweepRow, question: Question): Promise<void> {
  const { connection, tenant, destination, tries } = question;
  const place = { connection, tenant, destination };
  await db.transact(async (tx) => {
    if (!(await lockSweep(tx, sweep))) return;
    const confirmed = await tx
      .selectFrom("destinations")
      .select("checkedAt")
      .where((eb) => eb.and(place))
      .where("checkedAt", ">=", sweep.startedAt)
      .executeTakeFirst();
    await tx
      .deleteFrom("unconfirmedDestinations")
      .where((eb) => eb.and(place))
      .execute();
    const delay = RETRY_SECONDS[tries];
    if (!confirmed) {
      await tx
        .insertInto("unconfirmedDestinations")
        .values({ ...place, tries: tries + 1, retryAt: delay ? secondsFromNow(delay) : null })
        .execute();
    }
    await tx
      .updateTable("sweeps")
      .set({
        unconfirmed: sql`(select count(*) from unconfirmed_destinations)`,
        ...((confirmed || !delay) && { passed: false, reached: null }),
      })
      .where("position", "=", sweep.position)
      .execute();
  });
}
