import { sql } from "kysely";
import type { NewHold } from "../../core/api/retention.ts";
import { Refusal } from "../../core/errors.ts";
import type { Actor, Named } from "../../core/people.ts";
import type { Hold } from "../../core/retention.ts";
import type { Db, Tx } from "../database.ts";
import { lockRules, PLACE_NAME, PLACED } from "./conditions.ts";

const NAME = sql<string>`case scope
  when 'everything' then 'Everything'
  when 'person' then (select name || ' (' || email || ')' from people where id = holds.person_id)
  when 'channel' then coalesce(
    (select '#' || max(name) from destinations where destination = holds.destination), holds.destination)
  else (select 'One conversation of ' || ${PLACE_NAME} from ${PLACED} where conversations.id = holds.conversation_id)
end`;

export async function listHolds(db: Db, id?: string): Promise<Hold[]> {
  const rows = await db
    .selectFrom("holds")
    .innerJoin("people as admin", "admin.id", "holds.placedBy")
    .select(["holds.id", "scope", "reason", "placedAt", "admin.name as placedBy", NAME.as("name")])
    .select(
      sql<string | null>`coalesce(person_id, destination, conversation_id::text)`.as("target"),
    )
    .$if(id !== undefined, (query) => query.where("holds.id", "=", id ?? ""))
    .orderBy("placedAt", "desc")
    .execute();
  return rows.map((row) => ({ ...row, placedAt: row.placedAt.toISOString() }));
}

async function requireHold(db: Db, id: string): Promise<Hold> {
  const [hold] = await listHolds(db, id);
  if (!hold) throw new Refusal(404, "There is no such hold.");
  return hold;
}

/** The channels in which Rove has had a conversation. */
export async function listChannels(db: Db): Promise<Named[]> {
  const { rows } = await sql<Named>`
    select destination as id, coalesce('#' || max(name), destination) as name
    from (select distinct connection, tenant, destination from threads where not direct) used
    left join destinations using (connection, tenant, destination)
    group by destination order by 2
  `.execute(db);
  return rows;
}

const TARGETS = {
  person: { table: "people", key: "id", column: "personId" },
  channel: { table: "threads", key: "destination", column: "destination" },
  conversation: { table: "conversations", key: "id", column: "conversationId" },
} as const;

/** A hold on a mistyped id would seem to protect something, and would not. */
async function findTarget(tx: Tx, hold: NewHold): Promise<Record<string, string>> {
  if (hold.scope === "everything") return {};
  const { table, key, column } = TARGETS[hold.scope];
  const { rows } = await sql`
    select from ${sql.table(table)} where ${sql.ref(key)} = ${hold.target} limit 1
  `.execute(tx);
  if (rows.length === 0) throw new Refusal(404, `target: Rove knows no such ${hold.scope}.`);
  return { [column]: hold.target };
}

/** The entry names no conversation as its own, or its reason would be erased with that one. */
function audit(tx: Tx, by: Actor, change: string, hold: Hold, reason: string): void {
  const { name, scope, target } = hold;
  const details = { change, name, scope, target };
  tx.audit({ kind: "settings.retention", by, details, content: { reason } });
}

export function placeHold(db: Db, by: Actor, given: NewHold): Promise<Hold> {
  const { scope, reason } = given;
  return db.transact(async (tx) => {
    await lockRules(tx);
    const { id } = await tx
      .insertInto("holds")
      .values({ scope, reason, placedBy: by.id, ...(await findTarget(tx, given)) })
      .returning("id")
      .executeTakeFirstOrThrow();
    const hold = await requireHold(tx, id);
    audit(tx, by, "placed a legal hold on", hold, reason);
    return hold;
  });
}

export function liftHold(db: Db, by: Actor, id: string, reason: string): Promise<void> {
  return db.transact(async (tx) => {
    await lockRules(tx);
    audit(tx, by, "lifted a legal hold on", await requireHold(tx, id), reason);
    await tx.deleteFrom("holds").where("id", "=", id).execute();
  });
}
