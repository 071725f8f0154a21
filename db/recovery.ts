import type { Actor, Channel } from "../core/people.ts";
import { fingerprint, newKey } from "./crypto.ts";
import { type Db, now } from "./database.ts";
import { createPerson, type NewPerson, replacePassword, requireAccount } from "./people.ts";

export async function isSetupRequired(db: Db): Promise<boolean> {
  const row = await db.selectFrom("installation").select("setUpAt").executeTakeFirstOrThrow();
  return row.setUpAt === null;
}

/** Creates the first admin and gives the recovery key, or undefined to every racer but one. */
export async function completeSetup(
  db: Db,
  channel: Channel,
  admin: Omit<NewPerson, "role">,
): Promise<string | undefined> {
  return db.transact(async (tx) => {
    const won = await tx
      .updateTable("installation")
      .set({ setUpAt: now })
      .where("setUpAt", "is", null)
      .returning("id")
      .executeTakeFirst();
    if (!won) return undefined;
    const { id } = await createPerson(tx, { channel }, { ...admin, role: "admin" }, "setup");
    return replaceRecoveryKey(tx, { id, channel });
  });
}

/** There is one key, and it recovers the account of the admin who made it. */
export async function replaceRecoveryKey(db: Db, by: Actor): Promise<string> {
  const key = newKey("rove_recovery");
  await db.transact(async (tx) => {
    await tx
      .updateTable("installation")
      .set({ recoveryAdminId: by.id, recoveryKeyHash: fingerprint(key) })
      .execute();
    tx.audit({ kind: "settings.recovery-key", by });
  });
  return key;
}

/** Null once that admin was deactivated or given another role. */
export async function findRecoveryAdmin(db: Db): Promise<string | null> {
  const row = await db
    .selectFrom("installation")
    .innerJoin("people", "people.id", "recoveryAdminId")
    .select("name")
    .executeTakeFirst();
  return row?.name ?? null;
}

/**
 * Spends the recovery key: sets its admin's password, ends every sign-in and that admin's tokens,
 * and gives the next key. Undefined if the key is wrong or already spent.
 */
export async function recover(
  db: Db,
  {
    key,
    channel,
    hashPassword,
  }: { key: string; channel: Channel; hashPassword(): Promise<string> },
): Promise<{ recoveryKey: string; email: string } | undefined> {
  return db.transact(async (tx) => {
    const holder = await tx
      .selectFrom("installation")
      .select("recoveryAdminId as id")
      .where("recoveryKeyHash", "=", fingerprint(key))
      .forNoKeyUpdate()
      .executeTakeFirst();
    if (!holder?.id) {
      tx.audit({ kind: "sign-in.failed", by: { channel }, details: { method: "recovery key" } });
      return undefined;
    }
    const by = { id: holder.id, channel };
    await replacePassword(tx, by, await hashPassword(), "recovery key");
    for (const table of ["signIns", "deviceSignIns", "attempts"] as const)
      await tx.deleteFrom(table).execute();
    return {
      recoveryKey: await replaceRecoveryKey(tx, by),
      email: (await requireAccount(tx, by.id)).email,
    };
  });
}
