import { sql, type UpdateObject } from "kysely";
import type { Page, Paging } from "../../core/api/route.ts";
import type { DeliveryKind, DeliveryStatus, Undelivered } from "../../core/channels.ts";
import type { JsonObject } from "../../core/json.ts";
import { SLACK } from "../../core/slack.ts";
import { underLock } from "../conversations.ts";
import { type Db, now, secondsFromNow, toPage } from "../database.ts";
import { notification } from "../notifications.ts";
import type { Tables } from "../tables.ts";

export type Post = {
  kind: DeliveryKind;
  destination: string;
  thread: string | null;
  /** Posts with the same slot are one message, which the later ones rewrite. */
  slot?: string | null;
  payload: JsonObject;
};

export type Delivery = Post & {
  id: string;
  conversationId: string;
  connection: string;
  status: DeliveryStatus;
  tries: number;
  checks: number;
  /** The message to rewrite, if its slot has one. */
  ref: string | null;
  createdAt: Date;
  ageMs: number;
  dueInMs: number;
  mayStillArrive: boolean;
};

/** A rewrite that is still waiting is replaced, so a channel that falls behind skips to the present. */
export async function addPosts(
  db: Db,
  conversationId: string,
  connection: string,
  posts: Post[],
): Promise<void> {
  await underLock(db, conversationId, async (tx) => {
    for (const { slot, kind, destination, thread, ...post } of posts) {
      const payload = JSON.stringify(post.payload);
      const key = { conversationId, connection, destination };
      if (slot) {
        await tx
          .insertInto("slots")
          .values({ ...key, slot, thread })
          .onConflict((conflict) => conflict.doNothing())
          .execute();
        const { numUpdatedRows } = await tx
          .updateTable("deliveries")
          .set({ payload })
          .where((eb) => eb.and({ ...key, slot, status: "waiting" }))
          .executeTakeFirstOrThrow();
        if (numUpdatedRows > 0) continue;
      }
      await tx
        .insertInto("deliveries")
        .values({ ...key, thread, kind, slot, payload })
        .execute();
    }
  });
}

/** For a post that no event stands behind. */
export async function addNotice(
  db: Db,
  thread: { conversationId: string; connection: string; destination: string; thread: string },
  payload: JsonObject,
): Promise<void> {
  const { conversationId, connection, destination } = thread;
  const post = { kind: "notice", destination, thread: thread.thread, payload } as const;
  await addPosts(db, conversationId, connection, [post]);
  await sql`select ${notification("delivery", sql`${conversationId}`)}`.execute(db);
}

/**
 * The head of each line, oldest first. A destination's new posts are one line, and each message's
 * rewrites another, so that one which is held up holds up only its own.
 */
export async function listNextDeliveries(db: Db, conversationId: string): Promise<Delivery[]> {
  const line = sql`connection, destination, case when ref is not null then slot end`;
  const { rows } = await sql<Delivery>`
    select * from (
      select distinct on (${line}) deliveries.*, slots.ref,
        extract(epoch from ${now} - created_at)::float8 * 1000 as age_ms,
        extract(epoch from due_at - ${now})::float8 * 1000 as due_in_ms,
        coalesce(may_arrive_until > ${now}, false) as may_still_arrive
      from deliveries left join slots using (conversation_id, connection, destination, slot)
      where conversation_id = ${conversationId} and finished_at is null
      order by ${line}, position
    ) heads order by position
  `.execute(db);
  return rows;
}

/** Changes a delivery only if no other try has touched it since it was read. */
async function change(
  db: Db,
  { id, status, tries }: Delivery,
  changes: UpdateObject<Tables, "deliveries">,
): Promise<{ payload: JsonObject | null } | undefined> {
  return db
    .updateTable("deliveries")
    .set(changes)
    .where((eb) => eb.and({ id, status, tries }))
    .returning("payload")
    .executeTakeFirst();
}

/** How long a channel may go on working at a request after Rove has stopped waiting for it. */
const IN_FLIGHT_SECONDS = 75;

/** Takes the one right to send it now. If the claim lapses with no result, the post is in doubt. */
export async function claimDelivery(
  db: Db,
  delivery: Delivery,
  seconds: number,
): Promise<Delivery | undefined> {
  const claim = { status: "sending", tries: delivery.tries + 1 } as const;
  const claimed = await change(db, delivery, {
    ...claim,
    dueAt: secondsFromNow(seconds),
    mayArriveUntil: secondsFromNow(IN_FLIGHT_SECONDS),
  });
  return claimed?.payload ? { ...delivery, ...claim, payload: claimed.payload } : undefined;
}

export async function postpone(
  db: Db,
  delivery: Delivery,
  next: {
    status: "waiting" | "doubtful";
    waitMs: number;
    problem?: string;
    checks?: number;
    mayArriveUntil?: null;
  },
): Promise<void> {
  const { waitMs, ...changes } = next;
  await change(db, delivery, { ...changes, dueAt: secondsFromNow(waitMs / 1000) });
}

/** The payload goes at once, whatever the outcome. */
export async function finishDelivery(
  db: Db,
  delivery: Delivery,
  outcome:
    | { status: "delivered"; ref: string | null }
    | { status: "failed" | "unknown"; problem: string },
): Promise<void> {
  const { conversationId, connection, destination, slot } = delivery;
  const problem = outcome.status === "delivered" ? null : outcome.problem;
  await db.transact(async (tx) => {
    const changes = { status: outcome.status, problem, payload: null, finishedAt: now };
    if (!(await change(tx, delivery, changes)) || !slot || outcome.status !== "delivered") return;
    await tx
      .updateTable("slots")
      .set({ ref: outcome.ref })
      .where((eb) => eb.and({ conversationId, connection, destination, slot }))
      .execute();
  });
}

/** The conversations that have something to post. */
export async function listDelivering(db: Db): Promise<string[]> {
  const rows = await db
    .selectFrom("undeliveredEvents")
    .select("conversationId")
    .union(db.selectFrom("deliveries").select("conversationId").where("finishedAt", "is", null))
    .execute();
  return rows.map(({ conversationId }) => conversationId);
}

export async function readBacklog(
  db: Db,
  connection: string,
): Promise<{ lastDeliveryAt: Date | null; waiting: number; heldUpBy: string | null }> {
  const own = db.selectFrom("deliveries").where("connection", "=", connection);
  const unfinished = own.where("finishedAt", "is", null);
  const [last, { waiting }, held] = await Promise.all([
    own
      .select("finishedAt")
      .where("finishedAt", "is not", null)
      .where("status", "=", "delivered")
      // A progress note may be withdrawn before it is ever posted.
      .where("kind", "!=", "progress")
      .orderBy("finishedAt", "desc")
      .limit(1)
      .executeTakeFirst(),
    unfinished.select(sql<number>`count(*)::integer`.as("waiting")).executeTakeFirstOrThrow(),
    unfinished
      .select("problem")
      .where("problem", "is not", null)
      .orderBy("position")
      .limit(1)
      .executeTakeFirst(),
  ]);
  return { lastDeliveryAt: last?.finishedAt ?? null, waiting, heldUpBy: held?.problem ?? null };
}

export async function listUndelivered(
  db: Db,
  { limit, cursor, channel }: Paging & { channel?: "slack" | "plugin" },
): Promise<Page<Undelivered> & { total: number }> {
  const all = db
    .selectFrom("deliveries")
    .where("status", "in", ["failed", "unknown"])
    .where("dismissed", "=", false)
    .$if(channel !== undefined, (query) =>
      query.where("connection", channel === SLACK ? "=" : "!=", SLACK),
    );
  const name = sql<string | null>`(
    select max(name) from destinations
    where connection = deliveries.connection and destination = deliveries.destination)`;
  const [rows, { total }] = await Promise.all([
    (cursor ? all.where("position", "<", cursor) : all)
      .select(["id", "position", "connection", "destination", "thread", "kind", "status"])
      .select(["problem", "createdAt", name.as("destinationName")])
      .$narrowType<Pick<Undelivered, "status" | "problem">>()
      .orderBy("position", "desc")
      .limit(limit + 1)
      .execute(),
    all.select(sql<number>`count(*)::integer`.as("total")).executeTakeFirstOrThrow(),
  ]);
  return { ...toPage(rows, limit, (row) => ({ ...row, at: row.createdAt.toISOString() })), total };
}

export async function dismissUndelivered(db: Db, id: string): Promise<void> {
  await db
    .updateTable("deliveries")
    .set({ dismissed: true })
    .where("id", "=", id)
    .where("finishedAt", "is not", null)
    .execute();
}
