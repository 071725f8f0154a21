import type { Token } from "../core/api/accounts.ts";
import { Refusal } from "../core/errors.ts";
import type { Actor, Caller, Channel } from "../core/people.ts";
import { fingerprint, newKey } from "./crypto.ts";
import type { Db } from "./database.ts";
import { notify } from "./notifications.ts";
import { personColumns } from "./people.ts";

function toToken({ id, name, createdAt }: { id: string; name: string; createdAt: Date }): Token {
  return { id, name, createdAt: createdAt.toISOString() };
}

/** `channel` is the one that the token's requests will count as. */
export async function createToken(
  db: Db,
  by: Actor,
  { name, channel }: { name: string; channel: Channel },
): Promise<Token & { token: string }> {
  const token = newKey("rove");
  return db.transact(async (tx) => {
    const row = await tx
      .insertInto("tokens")
      .values({ personId: by.id, name, channel, hash: fingerprint(token) })
      .returningAll()
      .executeTakeFirstOrThrow();
    tx.audit({ kind: "token.created", by, details: { name } });
    return { ...toToken(row), token };
  });
}

export async function findTokenHolder(
  db: Db,
  token: string,
): Promise<(Caller & { tokenId: string }) | undefined> {
  return db
    .selectFrom("tokens")
    .innerJoin("people", "people.id", "tokens.personId")
    .select([...personColumns, "tokens.channel", "tokens.id as tokenId"])
    .where("hash", "=", fingerprint(token))
    .where("active", "=", true)
    .executeTakeFirst();
}

export async function listTokens(db: Db, personId: string): Promise<Token[]> {
  const rows = await db
    .selectFrom("tokens")
    .selectAll()
    .where("personId", "=", personId)
    .orderBy("createdAt", "desc")
    .execute();
  return rows.map(toToken);
}

export async function revokeToken(db: Db, by: Actor, id: string): Promise<void> {
  await db.transact(async (tx) => {
    const { name } = await tx
      .deleteFrom("tokens")
      .where("id", "=", id)
      .where("personId", "=", by.id)
      .returning("name")
      .executeTakeFirstOrThrow(() => new Refusal(404, "You have no such token."));
    tx.audit({ kind: "token.revoked", by, details: { name } });
    await notify(tx, "access");
  });
}
