import { sql } from "kysely";
import { type Db, now, secondsFromNow } from "./database.ts";

const WINDOW_SECONDS = 15 * 60;

/** Counts one attempt under `key`, and says how many its window holds and when the window ends. */
export async function countAttempt(
  db: Db,
  key: string,
): Promise<{ count: number; resetsAt: Date }> {
  const lapsed = sql`attempts.resets_at <= ${now}`;
  return db
    .insertInto("attempts")
    .values({ key, count: 1, resetsAt: secondsFromNow(WINDOW_SECONDS) })
    .onConflict((conflict) =>
      conflict.column("key").doUpdateSet({
        count: sql`case when ${lapsed} then 1 else attempts.count + 1 end`,
        resetsAt: sql`case when ${lapsed} then excluded.resets_at else attempts.resets_at end`,
      }),
    )
    .returning(["count", "resetsAt"])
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
