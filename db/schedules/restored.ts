import { sql } from "kysely";
import type { Tx } from "../database.ts";
import { dropWaiting } from "./erase.ts";

const RESTORED = "Rove was restored from a backup";

/** Any of them may have run, or been paused or deleted, since the backup. So nothing runs or is posted until its owner says. Gives how many it paused. */
export async function settleRestoredSchedules(tx: Tx): Promise<number> {
  await dropWaiting(
    tx,
    sql`true`,
    `${RESTORED} that was taken before this began. It may have run since.`,
  );
  await sql`
    update runs set status = coalesce(turns.reason, 'failed'), note = ${`${RESTORED} that was taken before this was recorded.`}
    from turns where turns.id = turn_id and runs.status = 'running'
  `.execute(tx);
  const paused = await tx
    .updateTable("schedules")
    .set({ pausedBecause: `${RESTORED}.` })
    .where("pausedBecause", "is", null)
    .executeTakeFirstOrThrow();
  return Number(paused.numUpdatedRows);
}
