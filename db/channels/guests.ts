import { randomUUID } from "node:crypto";
import { sql } from "kysely";
import { GUEST_PREFIX, type Person } from "../../core/people.ts";
import { type Db, now, type Tx } from "../database.ts";
import { findPerson } from "../people.ts";

/** Who may talk to Rove on a connection, and which of them may approve. */
export type Roster = { connection: string; tenant: string; users: string[]; admins: string[] };

/** Gives the id of a listed user's guest, who is made on first sight. The roster must not change meanwhile. */
export async function meetGuest(tx: Tx, roster: Roster, userId: string): Promise<string> {
  const { connection, tenant, admins } = roster;
  const email = `${GUEST_PREFIX}${connection}:${tenant}:${userId}`;
  const role = admins.includes(userId) ? "approver" : "member";
  await tx
    .insertInto("people")
    .values({ id: randomUUID(), name: userId, email, role })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  const { id } = await tx
    .selectFrom("people")
    .select("id")
    .where("email", "=", email)
    .executeTakeFirstOrThrow();
  await tx
    .insertInto("guests")
    .values({ id, connection, tenant, userId })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  return id;
}

/** Gives each guest the standing that the roster and their link now give them. */
export async function applyRoster(tx: Tx, roster: Roster): Promise<void> {
  const { connection, tenant, users, admins } = roster;
  await tx
    .updateTable("guests")
    .set({ unlinkedSelf: false })
    .where("connection", "=", connection)
    .where("unlinkedSelf", "=", true)
    .where(sql<boolean>`user_id <> all(${admins})`)
    .execute();
  await sql`
    update people set role = due.role, active = due.active,
      deactivated_at = case when people.active and not due.active then ${now} else deactivated_at end
    from (
      select id, tenant = ${tenant} and user_id = any(${users}) as active,
        case when linked_to is null and not unlinked_self and user_id = any(${admins}) then 'approver' else 'member' end as role
      from guests where connection = ${connection}
    ) due
    where people.id = due.id and (people.role, people.active) <> (due.role, due.active)
  `.execute(tx);
}

/** Whom a guest acts as: their linked account, or else themselves. Nobody, if they or an account known to be theirs has lost access. */
export async function findActingPerson(db: Db, guestId: string): Promise<Person | undefined> {
  const hasLeft = sql<boolean>`exists (select from people where email = any(known_emails) and not active)`;
  const { linkedTo, isLeaver } = await db
    .selectFrom("guests")
    .select(["linkedTo", hasLeft.as("isLeaver")])
    .where("id", "=", guestId)
    .executeTakeFirstOrThrow();
  const guest = await findPerson(db, guestId);
  if (guest && linkedTo) return findPerson(db, linkedTo);
  return isLeaver ? undefined : guest;
}

export type Profile = { name: string; email: string | undefined };

/** The channel's id for a guest, unless their profile was read within the last day. */
export async function findUndescribed(db: Db, guestId: string): Promise<string | undefined> {
  const guest = await db
    .selectFrom("guests")
    .select("userId")
    .where("id", "=", guestId)
    .where(sql<boolean>`coalesce(described_at < ${now} - interval '1 day', true)`)
    .executeTakeFirst();
  return guest?.userId;
}

export async function describeGuest(db: Db, id: string, { name, email }: Profile): Promise<void> {
  await db.updateTable("people").set({ name }).where("id", "=", id).execute();
  if (email) await noteEmail(db, id, email);
  await db.updateTable("guests").set({ describedAt: now }).where("id", "=", id).execute();
}

export async function noteEmail(db: Db, guestId: string, email: string): Promise<void> {
  const known = email.toLowerCase();
  await db
    .updateTable("guests")
    .set({ knownEmails: sql`array_append(array_remove(known_emails, ${known}), ${known})` })
    .where("id", "=", guestId)
    .execute();
}

export type KnownGuest = {
  id: string;
  userId: string;
  name: string;
  account: { id: string; name: string } | null;
};

export function listGuests(
  db: Db,
  { connection, tenant }: Pick<Roster, "connection" | "tenant">,
  only: { id?: string; linkedTo?: string; userId?: string } = {},
): Promise<KnownGuest[]> {
  const account = sql<KnownGuest["account"]>`
    (select json_build_object('id', id, 'name', name) from people where id = linked_to)`;
  const name = sql<string>`(select name from people where id = guests.id)`;
  return db
    .selectFrom("guests")
    .select(["id", "userId", name.as("name"), account.as("account")])
    .where((eb) => eb.and({ connection, tenant, ...only }))
    .orderBy("name")
    .execute();
}
