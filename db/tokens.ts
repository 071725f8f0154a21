import type { Token } from "../core/api/accounts.ts";
import type { Caller, Channel } from "../core/people.ts";
import { fingerprint, newKey } from "./crypto.ts";
import type { Db } from "./database.ts";
import { notify } from "./notifications.ts";
import { personColumns } from "./people.ts";

function toToken({ id, name, createdAt }: { id: string; name: string; createdAt: Date }): Token {
  return { id, name, createdAt: createdAt.toISOString() };
}

export async function createToken(
  db: Db,
  owner: { personId: string; name: string; channel: Channel },
): Promise<Token & { token: string }> {
  const token = newKey("rove");
  const row = await db
    .insertInto("tokens")
    .values({ ...owner, hash: fingerprint(token) })
    .returningAll()
    .executeTakeFirstOrThrow();
  return { ...toToken(row), token };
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

export async function revokeToken(db: Db, personId: string, id: string): Promise<boolean> {
  const { numDeletedRows } = await db
    .deleteFrom("tokens")
    .where("id", "=", id)
    .where("personId", "=", personId)
    .executeTakeFirstOrThrow();
  await notify(db, "access");
  return numDeletedRows > 0;
}
