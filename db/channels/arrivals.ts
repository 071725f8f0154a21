import { sql } from "kysely";
import type { Json } from "../../core/json.ts";
import type { Channel } from "../../core/people.ts";
import type { Followup } from "../../core/workflows.ts";
import { saveAttachment } from "../attachments.ts";
import { underLock } from "../conversations.ts";
import type { Db } from "../database.ts";
import { acceptMessage } from "../turns.ts";
import type { StoredThread } from "./threads.ts";

/** A message that was acknowledged and is not yet a turn. `ref` is the channel's id for it. */
export type Arrival = StoredThread & {
  position: string;
  guestId: string;
  ref: string;
  text: string;
  attached: Json | null;
  tries: number;
  createdAt: Date;
};

export async function addArrival(
  db: Db,
  {
    attached,
    ...arrival
  }: Pick<Arrival, "conversationId" | "guestId" | "ref" | "text"> & { attached?: Json },
): Promise<void> {
  await underLock(db, arrival.conversationId, (tx) =>
    tx
      .insertInto("arrivals")
      .values({ ...arrival, attached: JSON.stringify(attached) })
      .execute(),
  );
}

export function findNextArrival(db: Db, conversationId: string): Promise<Arrival | undefined> {
  return db
    .selectFrom("arrivals")
    .innerJoin("threads", "threads.conversationId", "arrivals.conversationId")
    .selectAll()
    .where("arrivals.conversationId", "=", conversationId)
    .orderBy("position")
    .executeTakeFirst();
}

export async function countTry(db: Db, { position }: Arrival): Promise<void> {
  await db
    .updateTable("arrivals")
    .set({ tries: sql`tries + 1` })
    .where("position", "=", position)
    .execute();
}

/** False if another try has already dealt with it. */
export async function dropArrival(db: Db, { position }: Arrival): Promise<boolean> {
  const { numDeletedRows } = await db
    .deleteFrom("arrivals")
    .where("position", "=", position)
    .executeTakeFirstOrThrow();
  return numDeletedRows > 0;
}

/** `context` is what else the thread holds. It becomes an attached file, and is bounded and erased like one. */
export type Message = { text: string; context?: { name: string; text: string } };

export function acceptArrival(
  db: Db,
  arrival: Arrival,
  by: { id: string; channel: Channel },
  { text, context }: Message,
): Promise<Followup> {
  const { conversationId, ref } = arrival;
  return underLock(db, conversationId, async (tx) => {
    if (!(await dropArrival(tx, arrival))) return {};
    const file =
      context &&
      (await saveAttachment(tx, conversationId, {
        name: context.name,
        data: Buffer.from(context.text),
        content: { kind: "text", text: context.text },
      }));
    await tx
      .updateTable("threads")
      .set({ readUpTo: sql`greatest(read_up_to, ${ref})` })
      .where("conversationId", "=", conversationId)
      .execute();
    return acceptMessage(tx, conversationId, { text, by, attachments: file ? [file.id] : [] });
  });
}

export async function listWaitingThreads(db: Db): Promise<string[]> {
  const rows = await db.selectFrom("arrivals").select("conversationId").distinct().execute();
  return rows.map(({ conversationId }) => conversationId);
}

/** A connection's messages that are stored, queued or being answered. */
export async function countUnfinished(db: Db, connection: string): Promise<number> {
  const { count } = await db
    .selectFrom("threads")
    .select(sql<number>`count(*)::integer`.as("count"))
    .innerJoin(
      (eb) =>
        eb
          .selectFrom("arrivals")
          .select("conversationId")
          .unionAll(
            eb
              .selectFrom("turns")
              .select("conversationId")
              .where("status", "in", ["queued", "running"]),
          )
          .as("work"),
      (join) => join.onRef("work.conversationId", "=", "threads.conversationId"),
    )
    .where("connection", "=", connection)
    .executeTakeFirstOrThrow();
  return count;
}
