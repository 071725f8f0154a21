/** When a proposal looks next. It is in the row, so the backoff outlasts any workflow run. */
import { sql } from "kysely";
import type { Job } from "../../core/jobs.ts";
import { WATCHING } from "../../core/proposals.ts";
import { type Db, now, secondsFromNow } from "../database.ts";
import { notify } from "../notifications.ts";
import { Outrun } from "./move.ts";
import type { ProposalRow } from "./read.ts";

export type Pause = { waitMs: number | null; standing?: string; isRateLimit?: boolean };

export async function schedule(db: Db, row: ProposalRow, pause: Pause): Promise<void> {
  const { waitMs, standing = row.standing, isRateLimit } = pause;
  const dueAt = waitMs === null ? null : secondsFromNow(waitMs / 1000);
  const { numUpdatedRows } = await db
    .updateTable("proposals")
    .set({ dueAt, standing, pausedUntil: isRateLimit ? dueAt : null })
    .set({ triedAt: row.now, polls: waitMs === 0 ? 0 : sql`polls + 1` })
    .where("id", "=", row.id)
    .where("revision", "=", row.revision)
    .executeTakeFirstOrThrow();
  if (numUpdatedRows === 0n) throw new Outrun();
  if (standing !== row.standing) await notify(db, "inbox");
}

export async function noteLook(db: Db, { id, now: lookedAt }: ProposalRow): Promise<void> {
  await db.updateTable("proposals").set({ lookedAt }).where("id", "=", id).execute();
}

function toJobs(rows: { id: string }[]): Job[] {
  return rows.map(({ id }) => ({ kind: "proposal", id }));
}

/** Those whose time has come, and those whose approval has ended since they last tried. */
export async function listDue(db: Db): Promise<Job[]> {
  const isAnswered = sql<boolean>`errand_id is not null and not exists (
    select from turns where id = errand_id
      and (status = 'running' or (due_at is not null and turns.moved_at < tried_at)))`;
  return toJobs(
    await db
      .selectFrom("proposals")
      .select("id")
      .where((eb) => eb("dueAt", "<", now).or(isAnswered))
      .execute(),
  );
}

/** Those that are watching GitHub start their backoff afresh. */
export async function hurryWatchers(db: Db, repo: string): Promise<Job[]> {
  return toJobs(
    await db
      .updateTable("proposals")
      .set({ polls: 0, dueAt: sql`greatest(paused_until, ${now})` })
      .where("repo", "=", repo)
      .where("step", "in", [...WATCHING, "release", "activate"])
      .where("dueAt", "is not", null)
      .returning("id")
      .execute(),
  );
}
