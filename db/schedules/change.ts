import { sql, type UpdateObject } from "kysely";
import { Refusal } from "../../core/errors.ts";
import { maskWith } from "../../core/masking.ts";
import { type Actor, type Caller, isGuest } from "../../core/people.ts";
import { MAX_SCHEDULES, nounOf, type Task, type Timing } from "../../core/schedules.ts";
import { checkTiming, nextTimes } from "../../core/timing.ts";
import type { Followup } from "../../core/workflows.ts";
import { newKey } from "../crypto.ts";
import { type Db, now, type Tx } from "../database.ts";
import type { Keys } from "../models.ts";
import { readSecrets } from "../secrets.ts";
import type { Tables } from "../tables.ts";
import { stopTurn } from "../turns.ts";
import { dropSecrets, putSecrets, readVault } from "../vault.ts";
import { chooseChannel, listOpenChannels } from "./channels.ts";
import { dropWaiting, IS_OWNER_HELD } from "./erase.ts";
import {
  ENDED,
  readRows,
  requireOwn,
  requireVisible,
  type ScheduleRow,
  timingOf,
  underScheduleLock,
} from "./read.ts";
import { beginRun, findRunUnderWay } from "./runs.ts";

type Subject = Pick<ScheduleRow, "id" | "name" | "cron">;

function vaultOwner(id: string): string {
  return `trigger ${id}`;
}

function auditChange(tx: Tx, by: Actor, verb: string, subject: Subject): void {
  const details = { change: `${verb} the ${nounOf(subject)}`, name: subject.name, id: subject.id };
  tx.audit({ kind: "schedule.changed", by, details });
}

function firstTime(timing: Timing | undefined, after: Date): Date | null {
  return (timing && nextTimes(timing, after, 1)[0]) ?? null;
}

async function update(
  tx: Tx,
  id: string,
  changes: UpdateObject<Tables, "schedules">,
): Promise<void> {
  await tx.updateTable("schedules").set(changes).where("id", "=", id).execute();
}

/** The task as it is stored: with no secret in it, and its channel by ID. */
async function checkTask(
  tx: Tx,
  keys: Keys,
  by: Caller,
  task: Task,
  keptChannel?: string | null,
): Promise<Task> {
  const mask = maskWith(await readSecrets(tx, keys));
  const given = task.slackChannel || null;
  const slackChannel =
    given && given !== keptChannel
      ? chooseChannel(await listOpenChannels(tx, by.id), given).id
      : given;
  return { name: mask(task.name), prompt: mask(task.prompt), slackChannel };
}

/** With no timing it is a trigger, which takes no alert until it has a secret. */
export async function addSchedule(
  db: Db,
  keys: Keys,
  by: Caller,
  task: Task,
  given?: Timing,
): Promise<string> {
  if (isGuest(by))
    throw new Refusal(
      403,
      "A schedule needs an owner with an account. Link your Rove account first.",
    );
  const timing = given && checkTiming(given);
  return db.transact(async (tx) => {
    const { rows } = await sql<{ now: Date }>`
      select pg_advisory_xact_lock(hashtextextended(${`schedules ${by.id}`}, 0)), ${now} as now
    `.execute(tx);
    if ((await readRows(tx, { ownerId: by.id })).length >= MAX_SCHEDULES)
      throw new Refusal(
        409,
        `One person can have ${MAX_SCHEDULES} schedules and triggers. Delete one first.`,
      );
    const dueAt = firstTime(timing, rows[0]?.now ?? new Date());
    const added = await tx
      .insertInto("schedules")
      .values({ ...(await checkTask(tx, keys, by, task)), ...timing, ownerId: by.id, dueAt })
      .returning(["id", "name", "cron"])
      .executeTakeFirstOrThrow();
    auditChange(tx, by, "created", added);
    return added.id;
  });
}

async function giveSecret(tx: Tx, keys: Keys, id: string): Promise<string> {
  const secret = newKey("rove_trigger");
  await putSecrets(tx, keys.secret, vaultOwner(id), { secret });
  return secret;
}

export function addTrigger(
  db: Db,
  keys: Keys,
  by: Caller,
  task: Task,
): Promise<{ id: string; secret: string }> {
  return db.transact(async (tx) => {
    const id = await addSchedule(tx, keys, by, task);
    return { id, secret: await giveSecret(tx, keys, id) };
  });
}

export function replaceSecret(db: Db, keys: Keys, by: Caller, id: string): Promise<string> {
  return underScheduleLock(db, id, async (tx, found) => {
    const row = requireOwn(found, by);
    if (timingOf(row)) throw new Refusal(409, "This is a schedule. Only a trigger has a secret.");
    if (row.status === "ended") throw new Refusal(409, "This trigger has ended. Resume it first.");
    auditChange(tx, by, "replaced the secret of", row);
    return giveSecret(tx, keys, id);
  });
}

export async function readTriggerSecret(
  db: Db,
  keys: Keys,
  id: string,
): Promise<string | undefined> {
  return (await readVault(db, keys.secret, vaultOwner(id)))[0]?.[1];
}

export function editSchedule(
  db: Db,
  keys: Keys,
  by: Caller,
  id: string,
  { cron, timeZone, ...task }: Partial<Task & Timing>,
): Promise<void> {
  return underScheduleLock(db, id, async (tx, found) => {
    const row = requireOwn(found, by);
    const old = timingOf(row);
    if (!old && (cron ?? timeZone) !== undefined)
      throw new Refusal(400, "cron: A trigger runs on alerts, and has no times.");
    const timing =
      old && checkTiming({ cron: cron ?? old.cron, timeZone: timeZone ?? old.timeZone });
    // A change of wording must not lose a run that is due.
    const hasMoved = timing?.cron !== old?.cron || timing?.timeZone !== old?.timeZone;
    const checked = await checkTask(tx, keys, by, { ...row, ...task }, row.slackChannel);
    await update(tx, id, {
      ...checked,
      ...timing,
      ...(hasMoved && { dueAt: firstTime(timing, row.now) }),
    });
    auditChange(tx, by, "edited", { ...row, name: checked.name });
  });
}

export function pauseSchedule(db: Db, by: Caller, id: string): Promise<void> {
  return underScheduleLock(db, id, async (tx, found) => {
    const row = requireVisible(found, by);
    if (row.status !== "active") return;
    await update(tx, id, { pausedBecause: `${by.name} paused it.` });
    auditChange(tx, by, "paused", row);
  });
}

export function resumeSchedule(db: Db, by: Caller, id: string): Promise<void> {
  return underScheduleLock(db, id, async (tx, found) => {
    const row = requireOwn(found, by);
    if (row.status === "active") return;
    if (row.status === "ended") {
      // Like their tokens, a secret from before their deactivation never works again.
      await dropSecrets(tx, vaultOwner(id));
      await dropWaiting(tx, sql`schedule_id = ${id}`, ENDED);
    }
    await update(tx, id, {
      pausedBecause: null,
      resumedAt: now,
      dueAt: firstTime(timingOf(row), row.now),
    });
    auditChange(tx, by, "resumed", row);
  });
}

async function remove(tx: Tx, by: Actor, row: ScheduleRow): Promise<Followup> {
  const { id } = row;
  const run = await findRunUnderWay(tx, id);
  const stopped = run && (await stopTurn(tx, run.conversationId, run.turnId));
  await tx.deleteFrom("schedules").where("id", "=", id).execute();
  await dropSecrets(tx, vaultOwner(id));
  auditChange(tx, by, "deleted", row);
  return { ...stopped, job: { kind: "run", id } };
}

export function deleteSchedule(db: Db, by: Caller, id: string): Promise<Followup> {
  return underScheduleLock(db, id, (tx, found) => remove(tx, by, requireVisible(found, by)));
}

/** It works on a paused one too, so that it can be tried out. */
export function runNow(
  db: Db,
  by: Caller,
  id: string,
): Promise<Followup & { conversationId: string }> {
  return underScheduleLock(db, id, async (tx, found) => {
    const row = requireOwn(found, by);
    if (row.status === "ended")
      throw new Refusal(409, `This ${nounOf(row)} has ended. Resume it first.`);
    if (await findRunUnderWay(tx, id))
      throw new Refusal(
        409,
        "A run is under way, and runs do not overlap. Wait for it, or stop it in its conversation.",
      );
    auditChange(tx, by, "ran", row);
    return beginRun(tx, row, { cause: "person" });
  });
}

/** For erasing a leaver. Those under a legal hold are kept. Reconcile tells Temporal. */
export async function deleteSchedulesOf(tx: Tx, by: Actor, ownerId: string): Promise<void> {
  const held = await sql`select from people where id = ${ownerId} and ${IS_OWNER_HELD}`.execute(tx);
  if (held.rows.length > 0) return;
  for (const { id } of await readRows(tx, { ownerId }))
    await underScheduleLock(tx, id, async (_, row) => row && remove(tx, by, row));
}
