import { randomUUID } from "node:crypto";
import type { Person } from "../core/people.ts";
import { fingerprint, newKey } from "./crypto.ts";
import { type Db, now, type Tx } from "./database.ts";
import { notify } from "./notifications.ts";

export const personColumns = ["people.id", "people.name", "people.email", "people.role"] as const;

export type NewPerson = Omit<Person, "id"> & { passwordHash: string };

export async function createPerson(
  tx: Tx,
  { passwordHash, ...person }: NewPerson,
): Promise<string> {
  const id = randomUUID();
  await tx
    .insertInto("people")
    .values({ id, ...person })
    .execute();
  await tx
    .insertInto("credentials")
    .values({
      id: randomUUID(),
      userId: id,
      providerId: "credential",
      accountId: id,
      password: passwordHash,
    })
    .execute();
  return id;
}

export async function findPerson(db: Db, id: string): Promise<Person | undefined> {
  return db.selectFrom("people").select(personColumns).where("id", "=", id).executeTakeFirst();
}

/** Makes a sign-in wait for a recovery in progress, and a recovery for it, so that none slips past. */
export async function lockPerson(tx: Tx, email: string): Promise<Person | undefined> {
  return tx
    .selectFrom("people")
    .select(personColumns)
    .where("email", "=", email)
    .forShare()
    .executeTakeFirst();
}

export async function isSetupRequired(db: Db): Promise<boolean> {
  const row = await db.selectFrom("installation").select("setUpAt").executeTakeFirstOrThrow();
  return row.setUpAt === null;
}

/** Creates the first admin and gives the recovery key, or undefined to every racer but one. */
export async function completeSetup(
  db: Db,
  admin: Omit<NewPerson, "role">,
): Promise<string | undefined> {
  return db.transaction().execute(async (tx) => {
    const won = await tx
      .updateTable("installation")
      .set({ setUpAt: now })
      .where("setUpAt", "is", null)
      .returning("id")
      .executeTakeFirst();
    if (!won) return undefined;
    const firstAdminId = await createPerson(tx, { ...admin, role: "admin" });
    const recoveryKey = newKey("rove_recovery");
    await tx
      .updateTable("installation")
      .set({ firstAdminId, recoveryKeyHash: fingerprint(recoveryKey) })
      .execute();
    return recoveryKey;
  });
}

/**
 * Spends the recovery key: sets the first admin's password, ends every sign-in and that admin's
 * tokens, and gives the next key. Undefined if the key is wrong or already spent.
 */
export async function recover(
  db: Db,
  spentKey: string,
  hashPassword: () => Promise<string>,
): Promise<{ recoveryKey: string; email: string } | undefined> {
  const recoveryKey = newKey("rove_recovery");
  return db.transaction().execute(async (tx) => {
    const spent = await tx
      .updateTable("installation")
      .set({ recoveryKeyHash: fingerprint(recoveryKey) })
      .where("recoveryKeyHash", "=", fingerprint(spentKey))
      .returning("firstAdminId")
      .executeTakeFirst();
    if (!spent) return undefined;
    const { id, email } = await tx
      .updateTable("people")
      .set({ role: "admin" })
      .where("id", "=", spent.firstAdminId)
      .returning(["id", "email"])
      .executeTakeFirstOrThrow();
    await tx
      .updateTable("credentials")
      .set({ password: await hashPassword() })
      .where("userId", "=", id)
      .where("providerId", "=", "credential")
      .execute();
    await tx.deleteFrom("signIns").execute();
    await tx.deleteFrom("deviceSignIns").execute();
    await tx.deleteFrom("tokens").where("personId", "=", id).execute();
    await tx.deleteFrom("attempts").execute();
    await notify(tx, "access");
    return { recoveryKey, email };
  });
}
