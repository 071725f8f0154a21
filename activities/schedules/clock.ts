import type { Clock } from "../../core/schedules.ts";
import type { Db } from "../../db/database.ts";
import { comingTimes, findRow, readRows, type ScheduleRow } from "../../db/schedules/read.ts";

/** The clock is set again after every run, so these only have to outlast a few lost settings. */
const TIMES_AHEAD = 10;

function noteOf({ cron, timeZone, dueAt, status }: ScheduleRow): string {
  return `${cron} in ${timeZone}, ${status === "active" ? `from ${dueAt?.toISOString()}` : status}`;
}

export async function setClock(db: Db, clock: Clock, id: string): Promise<void> {
  const row = await findRow(db, id);
  if (row?.cron === null) return;
  await clock.set(id, row && { note: noteOf(row), times: comingTimes(row, TIMES_AHEAD) });
}

/** The schedules whose Temporal Schedule is missing, out of date or left over. */
export async function listWrongClocks(db: Db, clock: Clock): Promise<string[]> {
  const held = await clock.list();
  if (!held) return [];
  const rows = (await readRows(db)).filter(({ cron }) => cron !== null);
  const wrong = new Set([...held.keys(), ...rows.map(({ id }) => id)]);
  for (const row of rows) {
    const state = held.get(row.id);
    if (state?.note === noteOf(row) && state.paused === (row.status !== "active"))
      wrong.delete(row.id);
  }
  return [...wrong];
}
