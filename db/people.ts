import { randomUUID } from "node:crypto";
import { sql } from "kysely";
import type { Account } from "../core/api/people.ts";
import { Refusal } from "../core/errors.ts";
import type { JsonObject } from "../core/json.ts";
import { type Actor, GUEST_PREFIX, type Person, type Role } from "../core/people.ts";
import { accessChanged, type NewEntry } from "./audit/chain.ts";
import { type Db, now, type Tx } from "./database.ts";
import { notify } from "./notifications.ts";

export const personColumns = ["people.id", "people.name", "people.email", "people.role"] as const;

/** better-auth's name for a password. Any other provider is an OpenID Connect issuer. */
export const PASSWORD_PROVIDER = "credential";

export type NewPerson = Omit<Person, "id"> & { passwordHash?: string };

export function emailTaken(email: string): Refusal {
  return new Refusal(409, `email: There is already an account for ${email}.`);
}

/** `by` has no id when people create their own accounts. `through` says what let them. */
export async function createPerson(
  db: Db,
  by: NonNullable<NewEntry["by"]>,
  { passwordHash, ...fields }: NewPerson,
  through: string,
): Promise<Person> {
  const person = { id: randomUUID(), ...fields };
  return db.transact(async (tx) => {
    await tx
      .insertInto("people")
      .values(person)
      .onConflict((conflict) => conflict.column("email").doNothing())
      .returning("id")
      .executeTakeFirstOrThrow(() => emailTaken(person.email));
    if (passwordHash) await storePassword(tx, person.id, passwordHash);
    tx.audit({
      kind: "person.created",
      by: { id: person.id, ...by },
      details: { person: person.email, role: person.role, through },
    });
    return person;
  });
}

/** Active people only: to everything that grants access, a deactivated person does not exist. */
export async function findPerson(db: Db, id: string): Promise<Person | undefined> {
  return db
    .selectFrom("people")
    .select(personColumns)
    .where("id", "=", id)
    .where("active", "=", true)
    .executeTakeFirst();
}

/** The same, and the person's role, password and access cannot change until the transaction ends. */
export async function holdPerson(
  tx: Tx,
  value: string,
  column: "id" | "email" = "id",
): Promise<Person | undefined> {
  return tx
    .selectFrom("people")
    .select(personColumns)
    .where(column, "=", value)
    .where("active", "=", true)
    .forShare()
    .executeTakeFirst();
}

export async function listAccounts(db: Db, id?: string): Promise<Account[]> {
  const methods = sql<Account["signsInWith"]>`array(
    select distinct case provider_id when ${PASSWORD_PROVIDER} then 'password' else 'sso' end
    from credentials where user_id = people.id order by 1)`;
  const rows = await db
    .selectFrom("people")
    .select([...personColumns, "active", "createdAt", methods.as("signsInWith")])
    .where("email", "not like", `${GUEST_PREFIX}%`)
    .$if(id !== undefined, (query) => query.where("id", "=", id ?? ""))
    .orderBy(sql`lower(name)`)
    .orderBy("email")
    .execute();
  return rows.map((row) => ({ ...row, createdAt: row.createdAt.toISOString() }));
}

export async function requireAccount(db: Db, id: string): Promise<Account> {
  const [account] = await listAccounts(db, id);
  if (!account) throw new Refusal(404, "There is no such person.");
  return account;
}

async function storePassword(tx: Tx, userId: string, password: string): Promise<void> {
  await tx
    .insertInto("credentials")
    .values({
      id: randomUUID(),
      userId,
      providerId: PASSWORD_PROVIDER,
      accountId: userId,
      password,
    })
    .onConflict((conflict) =>
      conflict.columns(["providerId", "accountId"]).doUpdateSet({ password }),
    )
    .execute();
}

export async function readPasswordHash(db: Db, userId: string): Promise<string | undefined> {
  const row = await db
    .selectFrom("credentials")
    .select("password")
    .where("userId", "=", userId)
    .where("providerId", "=", PASSWORD_PROVIDER)
    .executeTakeFirst();
  return row?.password ?? undefined;
}

/** Whoever knew the old password loses what they got with it. */
export async function replacePassword(
  db: Db,
  by: Actor,
  passwordHash: string,
  through: string,
): Promise<void> {
  await db.transact(async (tx) => {
    await tx.selectFrom("people").select("id").where("id", "=", by.id).forNoKeyUpdate().execute();
    await storePassword(tx, by.id, passwordHash);
    await endAccess(tx, by.id);
    tx.audit({ kind: "person.password-changed", by, details: { through } });
  });
}

/** Ends a person's sign-ins and tokens, and with them their open streams. */
export async function endAccess(tx: Tx, id: string): Promise<void> {
  await tx.deleteFrom("signIns").where("userId", "=", id).execute();
  for (const table of ["tokens", "deviceSignIns", "invitations", "linkCodes"] as const) {
    await tx.deleteFrom(table).where("personId", "=", id).execute();
  }
  await notify(tx, "access");
}

/** Changes of standing go one at a time, so that two admins cannot each remove the other. */
export async function lockStanding(tx: Tx): Promise<void> {
  await tx.selectFrom("installation").select("id").forNoKeyUpdate().execute();
}

export async function isLastAdmin(tx: Tx, id: string): Promise<boolean> {
  const admins = await tx
    .selectFrom("people")
    .select("id")
    .where("role", "=", "admin")
    .where("active", "=", true)
    .limit(2)
    .execute();
  return admins.length === 1 && admins[0]?.id === id;
}

/** Takes away the ways back in that an admin could otherwise keep: their links, and the recovery key. */
async function endAdminship(tx: Tx, id: string): Promise<JsonObject> {
  if (await isLastAdmin(tx, id))
    throw new Refusal(409, "This is the last admin. Make someone else an admin first.");
  const links = await tx
    .deleteFrom("invitations")
    .where("createdBy", "=", id)
    .returning("email")
    .execute();
  const key = await tx
    .updateTable("installation")
    .set({ recoveryAdminId: null, recoveryKeyHash: null })
    .where("recoveryAdminId", "=", id)
    .returning("id")
    .executeTakeFirst();
  return {
    voidedInvitations: links.map(({ email }) => email),
    voidedRecoveryKey: key !== undefined,
  };
}

/** People who change their own standing no longer have the role by the time that it commits. */
async function requireStanding(tx: Tx, { id, channel, role }: Actor): Promise<Actor> {
  await lockStanding(tx);
  if (role && (await findPerson(tx, id))?.role !== role) throw accessChanged();
  return { id, channel };
}

export async function setRole(
  db: Db,
  caller: Actor,
  id: string,
  role: Role,
  through = "admin",
): Promise<Account> {
  return db.transact(async (tx) => {
    const by = await requireStanding(tx, caller);
    const account = await requireAccount(tx, id);
    if (account.role === role) return account;
    const voided = account.role === "admin" ? await endAdminship(tx, id) : {};
    await tx.updateTable("people").set({ role }).where("id", "=", id).execute();
    tx.audit({
      kind: "person.role-changed",
      by,
      details: { person: account.email, from: account.role, to: role, through, ...voided },
    });
    await notify(tx, "access");
    return { ...account, role };
  });
}

/** A deactivated person's pending votes stop counting with this commit, and never count again. */
export async function setActive(
  db: Db,
  caller: Actor,
  id: string,
  active: boolean,
): Promise<Account> {
  return db.transact(async (tx) => {
    const by = await requireStanding(tx, caller);
    const account = await requireAccount(tx, id);
    if (account.active === active) return account;
    const voided = account.role === "admin" && !active ? await endAdminship(tx, id) : {};
    await tx.selectFrom("people").select("id").where("id", "=", id).forNoKeyUpdate().execute();
    await tx
      .updateTable("people")
      .set({ active, ...(!active && { deactivatedAt: now }) })
      .where("id", "=", id)
      .execute();
    // On reactivation too, for a token whose creation was in flight at the time.
    await endAccess(tx, id);
    tx.audit({
      kind: active ? "person.reactivated" : "person.deactivated",
      by,
      details: { person: account.email, ...voided },
    });
    return { ...account, active };
  });
}
