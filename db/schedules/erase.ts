import { type RawBuilder, sql } from "kysely";
import { type Db, now, type Tx } from "../database.ts";
import { afterDays } from "../retention/conditions.ts";
import { ENDED, STATUS } from "./read.ts";

/** Over `people`. */
export const IS_OWNER_HELD = sql`exists (select from holds where scope = 'everything' or person_id = people.id)`;

/** A run leaves the history with its conversation, and its alert's key goes too. */
export async function eraseRuns(tx: Tx, conversationIds: string[]): Promise<void> {
  await sql`delete from runs where conversation_id = any(${conversationIds})`.execute(tx);
}

/** The history says that they never ran, and why. Sent again, they are new. */
export async function dropWaiting(db: Db, which: RawBuilder<unknown>, note: string): Promise<void> {
  await sql`
    update runs set status = 'dropped', note = ${note}, alert = null, alert_key = null
    where status = 'waiting' and ${which}
  `.execute(db);
}

/** Runs with no conversation are not the sweep's to find, so they expire here, after the same period. */
export async function lapseRuns(db: Db): Promise<void> {
  const whose = (condition: RawBuilder<unknown>): RawBuilder<unknown> => sql`schedule_id in (
    select schedules.id from schedules join people on people.id = owner_id where ${condition})`;
  await dropWaiting(db, whose(sql`${STATUS} = 'ended'`), ENDED);
  await sql`
    delete from runs where conversation_id is null and ${whose(sql`not ${IS_OWNER_HELD}`)}
      and created_at < ${afterDays(now, sql`select -private_days from retention`)}
  `.execute(db);
}
