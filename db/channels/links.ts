/**
 * Linking takes three steps: a code from Rove, sent on the channel, then confirmed in Rove. So
 * neither a link that someone is lured to open nor a code that someone overhears gives an account away.
 */
import { randomBytes } from "node:crypto";
import { Refusal } from "../../core/errors.ts";
import type { Actor, Caller } from "../../core/people.ts";
import { fingerprint } from "../crypto.ts";
import { type Db, now, secondsFromNow, type Tx } from "../database.ts";
import { applyRoster, type KnownGuest, listGuests, noteEmail, type Roster } from "./guests.ts";

export const LINK_CODE = /rove-[0-9a-f]{16}/;
const CODE_SECONDS = 600;

export async function createLinkCode(
  db: Db,
  personId: string,
): Promise<{ code: string; expiresAt: string }> {
  const code = `rove-${randomBytes(8).toString("hex")}`;
  const values = {
    codeHash: fingerprint(code),
    sentBy: null,
    expiresAt: secondsFromNow(CODE_SECONDS),
  };
  const { expiresAt } = await db
    .insertInto("linkCodes")
    .values({ personId, ...values })
    .onConflict((conflict) => conflict.column("personId").doUpdateSet(values))
    .returning("expiresAt")
    .executeTakeFirstOrThrow();
  return { code, expiresAt: expiresAt.toISOString() };
}

/** False if the code is wrong, out of date or already sent. */
export async function redeemLinkCode(db: Db, code: string, guestId: string): Promise<boolean> {
  const { numUpdatedRows } = await db
    .updateTable("linkCodes")
    .set({ sentBy: guestId })
    .where("codeHash", "=", fingerprint(code))
    .where("sentBy", "is", null)
    .where("expiresAt", ">", now)
    .executeTakeFirstOrThrow();
  return numUpdatedRows > 0;
}

export async function findCodeSender(
  db: Db,
  roster: Roster,
  personId: string,
): Promise<KnownGuest | undefined> {
  const code = await db
    .selectFrom("linkCodes")
    .select("sentBy")
    .where("personId", "=", personId)
    .where("expiresAt", ">", now)
    .executeTakeFirst();
  return code?.sentBy ? (await listGuests(db, roster, { id: code.sentBy }))[0] : undefined;
}

export async function dropLinkCode(db: Db, personId: string): Promise<void> {
  await db.deleteFrom("linkCodes").where("personId", "=", personId).execute();
}

export async function confirmLink(
  tx: Tx,
  roster: Roster,
  by: Caller,
  userId: string,
): Promise<void> {
  const guest = await findCodeSender(tx, roster, by.id);
  if (guest?.userId !== userId)
    throw new Refusal(409, "That user has not sent your code, or it has expired. Get a new one.");
  if (guest.account && guest.account.id !== by.id)
    throw new Refusal(409, "That user is linked to another account, and must be unlinked first.");
  await unlink(tx, roster, by, { linkedTo: by.id });
  await dropLinkCode(tx, by.id);
  await tx.updateTable("guests").set({ linkedTo: by.id }).where("id", "=", guest.id).execute();
  await noteEmail(tx, guest.id, by.email);
  await applyRoster(tx, roster);
  tx.audit({
    kind: "person.channel-linked",
    by,
    details: { change: "linked their account to", name: guest.name, userId },
  });
}

export async function unlink(
  tx: Tx,
  roster: Roster,
  by: Actor,
  which: { linkedTo: string } | { userId: string },
): Promise<void> {
  const [guest] = await listGuests(tx, roster, which);
  if (!guest?.account) return;
  await tx
    .updateTable("guests")
    .set({ linkedTo: null, unlinkedSelf: "linkedTo" in which })
    .where("id", "=", guest.id)
    .execute();
  await applyRoster(tx, roster);
  const { name, userId, account } = guest;
  tx.audit({
    kind: "person.channel-linked",
    by,
    details: { change: `parted the account of ${account.name} from`, name, userId },
  });
}
