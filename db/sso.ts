import { randomUUID } from "node:crypto";
import type { Account } from "../core/api/people.ts";
import type { Actor, Person, Role } from "../core/people.ts";
import { namesApprover } from "../core/policy/requirements.ts";
import type { SsoError, SsoSettings } from "../core/sso.ts";

import { seal, unseal } from "./crypto.ts";
import type { Db, Tx } from "./database.ts";
import {
  createPerson,
  endAccess,
  isLastAdmin,
  lockStanding,
  requireAccount,
  setRole,
} from "./people.ts";
import { readGate } from "./policy.ts";

export type Sso = SsoSettings & { clientSecret: string };

export async function readSso(db: Db, secret: string): Promise<Sso | undefined> {
  const { sso, sealedSsoSecret } = await db
    .selectFrom("installation")
    .select(["sso", "sealedSsoSecret"])
    .executeTakeFirstOrThrow();
  return sso && sealedSsoSecret
    ? { ...sso, clientSecret: unseal(secret, sealedSsoSecret, sso.issuer) }
    : undefined;
}

export async function saveSso(
  db: Db,
  secret: string,
  by: Actor,
  sso: Sso | undefined,
): Promise<void> {
  const { clientSecret: _, ...settings } = sso ?? {};
  await db.transact(async (tx) => {
    await tx
      .updateTable("installation")
      .set({
        sso: sso ? JSON.stringify(settings) : null,
        sealedSsoSecret: sso ? seal(secret, sso.clientSecret, sso.issuer) : null,
      })
      .execute();
    tx.audit({ kind: "settings.sso", by, details: { enabled: sso !== undefined, ...settings } });
  });
}

/** For a sign-in that ended before the provider had said who it was. */
export async function recordSsoFailure(db: Db, cause: SsoError, address: string): Promise<void> {
  const details = { method: "sso", address, cause };
  await db.transact(async (tx) =>
    tx.audit({ kind: "sign-in.failed", by: { channel: "web" }, details }),
  );
}

/** What the provider vouches for. `role` is absent for someone in none of the mapped groups. */
export type Claims = {
  issuer: string;
  subject: string;
  name: string;
  email: string | undefined;
  emailVerified: boolean | undefined;
  role: Role | undefined;
};

/** Whether signing in would leave their role as it is. */
export async function hasClaimedRole(
  db: Db,
  { issuer, subject, role = "member" }: Claims,
): Promise<boolean> {
  const person = await db
    .selectFrom("credentials")
    .innerJoin("people", "people.id", "userId")
    .select("role")
    .where("providerId", "=", issuer)
    .where("accountId", "=", subject)
    .executeTakeFirst();
  return person?.role === role;
}

/** Finds, links or creates the person, and gives them the role that their groups have now. */
export async function admitFromSso(tx: Tx, claims: Claims): Promise<Person | SsoError> {
  const { issuer, subject, role } = claims;
  await lockStanding(tx);
  const linked = await tx
    .selectFrom("credentials")
    .select("userId")
    .where("providerId", "=", issuer)
    .where("accountId", "=", subject)
    .executeTakeFirst();
  if (!role) {
    if (linked) {
      // Having no group must leave no more than the lowest one does: no votes, links or recovery key.
      await follow(tx, await requireAccount(tx, linked.userId), "member");
      await endAccess(tx, linked.userId);
    }
    return "group";
  }
  const account = linked
    ? await requireAccount(tx, linked.userId)
    : await link(tx, { ...claims, role });
  if (typeof account === "string") return account;
  return account.active ? follow(tx, account, role) : "deactivated";
}

/** The last admin keeps the role, or a slip at the provider would leave Rove with none. */
async function follow(tx: Tx, account: Account, role: Role): Promise<Account> {
  if (await isLastAdmin(tx, account.id)) return account;
  return setRole(tx, { id: account.id, channel: "web" }, account.id, role, "sso");
}

async function link(tx: Tx, claims: Claims & { role: Role }): Promise<Account | SsoError> {
  const { issuer, subject, name, email, emailVerified, role } = claims;
  // Some providers never say whether an address is verified. That is enough for a new account only.
  if (!email || emailVerified === false) return "email";
  const existing = await tx
    .selectFrom("people")
    .leftJoin("credentials", (join) =>
      join.onRef("userId", "=", "people.id").on("providerId", "=", issuer),
    )
    .select(["people.id", "active", "accountId"])
    .where("email", "=", email)
    .executeTakeFirst();
  // An address that passes to a new person at the provider must not bring the old one's account with it.
  if (existing && (!emailVerified || existing.accountId !== null)) return "conflict";
  if (existing && !existing.active) return "deactivated";
  // Whoever may type their own address at the provider could otherwise become a named approver.
  if (!emailVerified && namesApprover((await readGate(tx)).policy, email)) return "email";
  const { id } =
    existing ?? (await createPerson(tx, { channel: "web" }, { name, email, role }, "sso"));
  await tx
    .insertInto("credentials")
    .values({ id: randomUUID(), userId: id, providerId: issuer, accountId: subject })
    .execute();
  if (existing)
    tx.audit({ kind: "person.linked", by: { id, channel: "web" }, details: { issuer } });
  return requireAccount(tx, id);
}
