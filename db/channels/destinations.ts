import { sql } from "kysely";
import type { Place } from "../../core/channels.ts";
import { type Db, now } from "../database.ts";

export type Destination = { name: string | null; isPublic: boolean; isShared: boolean };

const KEY = ["connection", "tenant", "destination"] as const;
const FRESH_SECONDS = 60;

export function keyOf({ connection, tenant, destination }: Place): Place {
  return { connection, tenant, destination };
}

export function findDestination(
  db: Db,
  place: Place,
): Promise<(Destination & { isFresh: boolean }) | undefined> {
  const isFresh = sql<boolean>`greatest(checked_at, unanswered_at) > ${now} - make_interval(secs => ${FRESH_SECONDS})`;
  return db
    .selectFrom("destinations")
    .select(["name", "isPublic", "isShared", isFresh.as("isFresh")])
    .where((eb) => eb.and(keyOf(place)))
    .executeTakeFirst();
}

/** For what the channel has just said when asked. */
export async function saveDestination(db: Db, place: Place, facts: Destination): Promise<void> {
  const values = { ...facts, checkedAt: now };
  await db
    .insertInto("destinations")
    .values({ ...keyOf(place), ...values })
    .onConflict((conflict) => conflict.columns(KEY).doUpdateSet(values))
    .execute();
}

/** So that a channel which cannot be asked about is not asked about before every post. */
export async function noteUnanswered(db: Db, place: Place): Promise<void> {
  await db
    .updateTable("destinations")
    .set({ unansweredAt: now })
    .where((eb) => eb.and(keyOf(place)))
    .execute();
}

/** For what an event says in passing. It does not count as a check, and never clears "shared". */
export async function noteSharing(db: Db, place: Place, isShared: boolean): Promise<void> {
  await db
    .insertInto("destinations")
    .values({ ...keyOf(place), isPublic: false, isShared, checkedAt: new Date(0) })
    .onConflict((conflict) =>
      isShared ? conflict.columns(KEY).doUpdateSet({ isShared }) : conflict.doNothing(),
    )
    .execute();
}

export function listDestinationNames(
  db: Db,
  { connection, tenant }: Omit<Place, "destination">,
): Promise<{ id: string; name: string }[]> {
  return db
    .selectFrom("destinations")
    .select(["destination as id", "name"])
    .where((eb) => eb.and({ connection, tenant }))
    .where("name", "is not", null)
    .$narrowType<{ name: string }>()
    .execute();
}
