import { sql } from "kysely";
import { Refusal } from "../../core/errors.ts";
import { MAX_WAITING_ALERTS } from "../../core/schedules.ts";
import { type Db, now, secondsFromNow } from "../database.ts";
import { countWaiting, underScheduleLock } from "./read.ts";

/** `key` is the same for a repeat. It holds for as long as the run is kept, unless `keySeconds` says less. */
export type Alert = { text: string; key: string; keySeconds?: number };

/** Stores it as a run that waits for its turn. False for a repeat, which is only counted. */
export function acceptAlert(
  db: Db,
  scheduleId: string,
  { text, key, keySeconds }: Alert,
): Promise<boolean> {
  return underScheduleLock(db, scheduleId, async (tx, row) => {
    if (!row || row.status === "ended") throw new Refusal(410, "This trigger has ended.");
    const same = tx
      .updateTable("runs")
      .where("scheduleId", "=", scheduleId)
      .where("alertKey", "=", key);
    await same
      .set({ alertKey: null })
      .where("keyLapsesAt", "<", now)
      .where("status", "not in", ["waiting", "running"])
      .execute();
    const repeated = await same.set({ repeats: sql`repeats + 1` }).executeTakeFirstOrThrow();
    if (repeated.numUpdatedRows > 0) return false;

    if (row.status === "paused")
      throw new Refusal(409, "This trigger is paused, so the alert was not taken.");
    // Alertmanager sends again after a 5xx, and not after a 429.
    if ((await countWaiting(tx, scheduleId)) >= MAX_WAITING_ALERTS)
      throw new Refusal(
        503,
        `${MAX_WAITING_ALERTS} alerts are already waiting. Send this one again later.`,
      );
    await tx
      .insertInto("runs")
      .values({
        ...{ scheduleId, cause: "alert", status: "waiting", alert: text, alertKey: key },
        keyLapsesAt: keySeconds === undefined ? null : secondsFromNow(keySeconds),
      })
      .execute();
    return true;
  });
}
