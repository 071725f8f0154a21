import { sql } from "kysely";
import { type Db, now, secondsFromNow } from "./database.ts";

const WINDOW_SECONDS = 15 * 60;

/** Counts attempts under `key`, and says how many its window holds and how long it has left. */
export async function countAttempt(
  db: Db,
  key: string,
  { count, seconds } = { count: 1, seconds: WINDOW_SECONDS },
): Promise<{ count: number; leftMs: number }> {
  const lapsed = sql`attempts.resets_at <= ${now}`;
  return db
    .insertInto("attempts")
    .values({ key, count, resetsAt: secondsFromNow(seconds) })
    .onConflict((conflict) =>
      conflict.column("key").doUpdateSet({
        count: sql`case when ${lapsed} then 0 else attempts.count end + excluded.count`,
        resetsAt: sql`case when ${lapsed} then excluded.resets_at else attempts.resets_at end`,
      }),
    )
    .returning(["count", sql<number>`date_part('epoch', resets_at - ${now}) * 1000`.as("leftMs")])
    .executeTakeFirstOrThrow();
}

export async function refundAttempt(db: Db, key: string): Promise<void> {
  await db
    .updateTable("attempts")
    .set({ count: sql`greatest(count - 1, 0)` })
    .where("key", "=", key)
    .execute();
}

/** One IPv6 subscriber has a whole /64, so that counts as one address. */
export async function addressGroup(db: Db, ip: string): Promise<string> {
  const { rows } = await sql<{ name: string }>`
    select network(set_masklen(ip, least(masklen(ip), 64)))::text as name from (select ${ip}::inet as ip) given
  `.execute(db);
  return rows[0]?.name ?? ip;
}

export async function isKnownAddress(db: Db, email: string, address: string): Promise<boolean> {
  const row = await db
    .selectFrom("knownAddresses")
    .select("email")
    .where("email", "=", email)
    .where("address", "=", address)
    .executeTakeFirst();
  return row !== undefined;
}

export async function rememberAddress(db: Db, email: string, address: string): Promise<void> {
  await db
    .insertInto("knownAddresses")
    .values({ email, address })
    .onConflict((conflict) => conflict.columns(["email", "address"]).doUpdateSet({ seenAt: now }))
    .execute();
}
