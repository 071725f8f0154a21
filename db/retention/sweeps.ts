import { type RawBuilder, type Selectable, sql } from "kysely";
import type { Page, Paging } from "../../core/api/route.ts";
import type { Actor } from "../../core/people.ts";
import { nextSweepAfter, type Periods, type Sweep } from "../../core/retention.ts";
import { plural } from "../../core/text.ts";
import { type Db, now, type Tx, toPage } from "../database.ts";
import type { Tables } from "../tables.ts";
import { confirmedSince, expiredBy, PLACED, STATE, shareRules } from "./conditions.ts";
import { eraseContent, lockErasable, nextBatch } from "./erase.ts";
import { readPeriods } from "./periods.ts";

export type SweepRow = Selectable<Tables["sweeps"]>;

/** The Schedule gets this long to begin the daily sweep, before it counts as missed. */
const GRACE_MS = 5 * 60_000;
const AFTER_FAILURE_MS = 3_600_000;
const MAX_REPEATS = 2;

export async function listSweeps(db: Db, { limit, cursor }: Paging): Promise<Page<Sweep>> {
  const rows = await db
    .selectFrom("sweeps")
    .leftJoin("people", "people.id", "sweeps.startedBy")
    .selectAll("sweeps")
    .select("people.name")
    .$if(cursor !== undefined, (query) => query.where("position", "<", cursor ?? ""))
    .orderBy("position", "desc")
    .limit(limit + 1)
    .execute();
  return toPage(rows, limit, ({ erased, held, busy, failed, unconfirmed, ...row }) => ({
    id: row.position,
    startedBy: row.name,
    startedAt: row.startedAt.toISOString(),
    finishedAt: row.finishedAt?.toISOString() ?? null,
    ...{ erased, held, busy, failed, unconfirmed },
  }));
}

/** While one is under way, it gives that one. */
export function beginSweep(db: Db, by?: Actor): Promise<Sweep> {
  return db.transact(async (tx) => {
    const begun = await tx
      .insertInto("sweeps")
      .values({ startedBy: by?.id ?? null })
      .onConflict((conflict) => conflict.doNothing())
      .returning("position")
      .executeTakeFirst();
    if (begun && by)
      tx.audit({ kind: "settings.retention", by, details: { change: "started a sweep" } });
    const [latest] = (await listSweeps(tx, { limit: 1 })).items;
    if (!latest) throw new Error("A sweep vanished as it began");
    return latest;
  });
}

/** Whether the last sweep left failures behind, or began before a 04:00 that has passed. */
export async function isSweepDue(db: Db): Promise<boolean> {
  const [{ createdAt, present }, last] = await Promise.all([
    db
      .selectFrom("retention")
      .select(["createdAt", now.as("present")])
      .executeTakeFirstOrThrow(),
    db.selectFrom("sweeps").selectAll().orderBy("position", "desc").limit(1).executeTakeFirst(),
  ]);
  const since = (moment: Date): number => present.getTime() - moment.getTime();
  if (last?.failed && last.finishedAt && since(last.finishedAt) > AFTER_FAILURE_MS) return true;
  return since(nextSweepAfter(last?.startedAt ?? createdAt)) > GRACE_MS;
}

export function findSweep(db: Db): Promise<SweepRow | undefined> {
  return db.selectFrom("sweeps").selectAll().where("finishedAt", "is", null).executeTakeFirst();
}

/** Workers that sweep at the same time take turns here. Undefined once the sweep has finished. */
export function lockSweep(tx: Tx, { position }: SweepRow): Promise<SweepRow | undefined> {
  return tx
    .selectFrom("sweeps")
    .selectAll()
    .where("position", "=", position)
    .where("finishedAt", "is", null)
    .forNoKeyUpdate()
    .executeTakeFirst();
}

function expiredFor({ startedAt }: SweepRow, periods: Periods): RawBuilder<boolean> {
  return expiredBy(startedAt, periods, confirmedSince(startedAt));
}

export async function nextExpired(db: Db, sweep: SweepRow): Promise<string[]> {
  return nextBatch(db, expiredFor(sweep, await readPeriods(db)), sweep.reached);
}

/** Erases those that are still expired, unheld and idle now that they are locked. */
export function eraseExpired(db: Db, sweep: SweepRow, batch: string[]): Promise<void> {
  return db.transact(async (tx) => {
    await shareRules(tx);
    if (!(await lockSweep(tx, sweep))) return;
    const ids = await lockErasable(tx, batch, expiredFor(sweep, await readPeriods(tx)), "skip");
    await eraseContent(tx, ids);
    await tx
      .updateTable("sweeps")
      .set({ erased: sql`erased + ${ids.length}` })
      .where("position", "=", sweep.position)
      .execute();
  });
}

/** Moves the pass on past a batch, unless another worker has moved it. An empty batch ends it. */
export async function passOver(db: Db, sweep: SweepRow, batch: string[]): Promise<void> {
  await db
    .updateTable("sweeps")
    .set({ reached: batch.at(-1) ?? null, passed: batch.length === 0 })
    .where("position", "=", sweep.position)
    .where("reached", "is not distinct from", sweep.reached)
    .where("passed", "=", false)
    .execute();
}

/** Finishes the sweep and gives true, or orders another pass for what should have gone and has not. */
export function concludeSweep(db: Db, given: SweepRow): Promise<boolean> {
  return db.transact(async (tx) => {
    const sweep = await lockSweep(tx, given);
    if (!sweep?.passed) return !sweep;
    const { rows } = await sql<{ state: string; count: number }>`
      select ${STATE} as state, count(*)::integer from ${PLACED}
      where ${expiredFor(sweep, await readPeriods(tx))} group by 1
    `.execute(tx);
    const left = (state: string): number => rows.find((row) => row.state === state)?.count ?? 0;
    const counts = { held: left("held"), busy: left("busy"), failed: left("due") };
    const update = tx.updateTable("sweeps").where("position", "=", sweep.position);
    if (counts.failed > 0 && sweep.repeats < MAX_REPEATS) {
      await update.set({ passed: false, repeats: sweep.repeats + 1 }).execute();
      return false;
    }
    await update.set({ ...counts, finishedAt: now }).execute();
    await tx.deleteFrom("unconfirmedDestinations").execute();
    const { erased, unconfirmed } = sweep;
    if (erased + counts.failed > 0) {
      const change = `erased the content of ${plural(erased, "expired conversation")}`;
      tx.audit({
        kind: "conversation.erased",
        details: { change, erased, ...counts, unconfirmed },
      });
    }
    return true;
  });
}
