import { sql } from "kysely";
import type { Sample } from "../core/metrics.ts";
import type { Db } from "./database.ts";

/** Each series at most once. They are locked in order, so that replicas never deadlock. */
export async function addTallies(db: Db, samples: Sample[]): Promise<void> {
  await sql`
    insert into tallies
    select key, value::float8 from json_each_text(${JSON.stringify(Object.fromEntries(samples))}) order by key
    on conflict (series) do update set value = tallies.value + excluded.value
  `.execute(db);
}

export const LAST_BACKUP = "rove_last_backup_timestamp_seconds";

export async function noteBackup(db: Db, takenAt: string): Promise<void> {
  await sql`
    insert into tallies values (${LAST_BACKUP}, ${Math.floor(Date.parse(takenAt) / 1000)})
    on conflict (series) do update set value = excluded.value
  `.execute(db);
}

export async function readTallies(db: Db): Promise<Sample[]> {
  const { rows } = await sql<{ series: string; value: number }>`
    select * from tallies order by series
  `.execute(db);
  return rows.map(({ series, value }) => [series, value]);
}
