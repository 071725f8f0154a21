import type { SelectQueryBuilder } from "kysely";
import type { StoredEvent } from "../core/events.ts";
import type { Person } from "../core/people.ts";
import type { Db } from "./database.ts";
import { toEvent } from "./events.ts";
import type { Tables } from "./tables.ts";

const BATCH = 100;

export type FeedEvent = StoredEvent & {
  conversationId: string;
  author: { id: string; name: string };
};

/** A batch of events, oldest first, of the conversations that this person may watch. */
export async function readFeed(
  db: Db,
  viewer: Person,
  range: { after: string } | { conversationId: string; fromSeq: number; toSeq: number },
): Promise<{ events: FeedEvent[]; lastPosition: string | undefined; more: boolean }> {
  let query = watchable(db, viewer).selectAll("events").select(["people.id", "people.name"]);
  query =
    "after" in range
      ? query.where("events.position", ">", range.after).orderBy("events.position")
      : query
          .where("events.conversationId", "=", range.conversationId)
          .where((eb) => eb.between("seq", range.fromSeq, range.toSeq))
          .orderBy("seq");
  const rows = await query.limit(BATCH).execute();
  return {
    events: rows.map(({ conversationId, id, name, ...row }) => ({
      ...toEvent(row),
      conversationId,
      author: { id, name },
    })),
    lastPosition: rows.at(-1)?.position,
    more: rows.length === BATCH,
  };
}

/** The position after which this person's last `count` events lie. */
export async function feedStart(db: Db, viewer: Person, count: number): Promise<string> {
  const row = await watchable(db, viewer)
    .select("events.position")
    .orderBy("events.position", "desc")
    .offset(count)
    .limit(1)
    .executeTakeFirst();
  return row?.position ?? "0";
}

function watchable(
  db: Db,
  viewer: Person,
): SelectQueryBuilder<Tables, "events" | "turns" | "people", object> {
  return db
    .selectFrom("events")
    .innerJoin("turns", "turns.id", "events.turnId")
    .innerJoin("people", "people.id", "turns.authorId")
    .$if(viewer.role !== "admin", (query) => query.where("authorId", "=", viewer.id));
}
