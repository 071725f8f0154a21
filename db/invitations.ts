import type { Selectable } from "kysely";
import type { Invitation } from "../core/api/people.ts";
import { Refusal } from "../core/errors.ts";
import type { Actor, Channel, Person, Role } from "../core/people.ts";
import { fingerprint, newKey } from "./crypto.ts";
import { type Db, now, secondsFromNow } from "./database.ts";
import {
  createPerson,
  emailTaken,
  lockStanding,
  replacePassword,
  requireAccount,
} from "./people.ts";
import type { Tables } from "./tables.ts";

const LIFETIME_SECONDS = 7 * 86_400;

function toInvitation({
  id,
  email,
  role,
  personId,
  expiresAt,
}: Selectable<Tables["invitations"]>): Invitation {
  return { id, email, role, reset: personId !== null, expiresAt: expiresAt.toISOString() };
}

/** With `personId`, the link resets that person's password. */
export async function createInvitation(
  db: Db,
  by: Actor,
  { email, role, personId }: { email: string; role: Role; personId?: string },
): Promise<Invitation & { token: string }> {
  const token = newKey("rove_invitation");
  return db.transact(async (tx) => {
    const existing = await tx
      .selectFrom("people")
      .select("id")
      .where("email", "=", email)
      .executeTakeFirst();
    if (existing && !personId) throw emailTaken(email);
    const values = {
      email,
      role,
      personId: personId ?? null,
      tokenHash: fingerprint(token),
      createdBy: by.id,
      expiresAt: secondsFromNow(LIFETIME_SECONDS),
    };
    const row = await tx
      .insertInto("invitations")
      .values(values)
      .onConflict((conflict) => conflict.column("email").doUpdateSet(values))
      .returningAll()
      .executeTakeFirstOrThrow();
    tx.audit({
      kind: "invitation.created",
      by,
      details: { person: email, role, reset: personId !== undefined },
    });
    return { ...toInvitation(row), token };
  });
}

export async function listInvitations(db: Db): Promise<Invitation[]> {
  return (
    await db
      .selectFrom("invitations")
      .selectAll()
      .where("expiresAt", ">", now)
      .orderBy("email")
      .execute()
  ).map(toInvitation);
}

export async function revokeInvitation(db: Db, by: Actor, id: string): Promise<void> {
  await db.transact(async (tx) => {
    const { email } = await tx
      .deleteFrom("invitations")
      .where("id", "=", id)
      .returning("email")
      .executeTakeFirstOrThrow(() => new Refusal(404, "There is no such invitation."));
    tx.audit({ kind: "invitation.revoked", by, details: { person: email } });
  });
}

export async function findInvitation(db: Db, token: string): Promise<Invitation | undefined> {
  const row = await db
    .selectFrom("invitations")
    .selectAll()
    .where("tokenHash", "=", fingerprint(token))
    .where("expiresAt", ">", now)
    .executeTakeFirst();
  return row && toInvitation(row);
}

/** Uses a link up. Undefined if it is wrong, late, or someone else got there first. */
export async function acceptInvitation(
  db: Db,
  channel: Channel,
  { token, name, passwordHash }: { token: string; name?: string; passwordHash: string },
): Promise<Person | undefined> {
  return db.transact(async (tx) => {
    // Deactivation takes the person and then their links, and this goes the other way.
    await lockStanding(tx);
    const invitation = await tx
      .deleteFrom("invitations")
      .where("tokenHash", "=", fingerprint(token))
      .where("expiresAt", ">", now)
      .returningAll()
      .executeTakeFirst();
    if (!invitation) return undefined;
    const { email, role, personId } = invitation;
    if (personId) {
      await replacePassword(tx, { id: personId, channel }, passwordHash, "link");
      return requireAccount(tx, personId);
    }
    if (!name) throw new Refusal(400, "name: Say what to call you.");
    return createPerson(tx, { channel }, { name, email, role, passwordHash }, "invitation");
  });
}
