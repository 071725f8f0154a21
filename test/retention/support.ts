import { randomUUID } from "node:crypto";
import { expect } from "vitest";
import { eventually, type Rove } from "../support/rove.ts";

type Sql = Rove["sql"];

/** Puts a conversation's last event, and its uploads, this many days into the past. */
export async function age({ sql }: { sql: Sql }, id: string, days: number) {
  await sql(
    `with uploads as (
       update attachments set created_at = now() - $2 * interval '24 hours' where conversation_id = $1)
     update conversations set updated_at = now() - $2 * interval '24 hours' where id = $1`,
    [id, days],
  );
}

export function finishedSweep({ api }: Rove, after = "0") {
  return eventually(async () => {
    const [latest] = (await api.call("listSweeps")).items;
    expect(Number(latest.id)).toBeGreaterThan(Number(after));
    expect(latest.finishedAt).not.toBeNull();
    return latest;
  });
}

export async function sweepNow(rove: Rove) {
  await rove.api.call("startSweep");
  return finishedSweep(rove);
}

/** Every column in the database that holds the marker, as `table.column`. */
export async function columnsWith({ sql }: { sql: Sql }, marker: string): Promise<string[]> {
  const columns = await sql(
    `select table_name as owner, column_name as name, data_type as type
     from information_schema.columns where table_schema = 'public' or table_name = 'pg_stats'`,
  );
  const searches = columns.map(({ owner, name, type }) => {
    const text = type === "bytea" ? `encode("${name}", 'escape')` : `"${name}"::text`;
    return `select '${owner}.${name}' as place where exists (select from "${owner}" where ${text} ilike $1)`;
  });
  const found = await sql(searches.join(" union all "), [`%${marker}%`]);
  return found.map(({ place }) => place).sort();
}

export async function addGuest({ sql }: { sql: Sql }, name: string, linkedTo: string = null) {
  const id = randomUUID();
  await sql(
    `with person as (insert into people (id, name, email, role) values ($1, $2, 'guest:' || $1, 'member'))
     insert into guests (id, connection, tenant, user_id, linked_to) values ($1, 'slack', 'T1', $1, $3)`,
    [id, name, linkedTo],
  );
  return id;
}

type Seed = {
  days: number;
  author: string;
  /** Makes it a thread there, begun by `guest`. A destination that starts with D is a direct message. */
  destination?: string;
  guest?: string;
  text?: string;
};

/** A conversation of one finished turn, written straight into its tables. */
export async function seed({ sql }: { sql: Sql }, given: Seed): Promise<string> {
  const { days, author, destination = null, guest = author, text = "Hello" } = given;
  const [{ id }] = await sql(
    `with conversation as (
       insert into conversations (owner_id, title, last_seq, updated_at)
       values (case when $3::text is null then $2 end, $5, 1, now() - $1 * interval '24 hours') returning id
     ), thread as (
       insert into threads (conversation_id, connection, tenant, destination, thread, direct, started_by, read_up_to)
       select id, 'slack', 'T1', $3, id, $3 like 'D%', $4, $5 from conversation where $3 is not null
     ), turn as (
       insert into turns (conversation_id, author_id, channel, status, reason)
       select id, $2, 'web', 'finished', 'answered' from conversation returning id, conversation_id
     ), message as (
       insert into messages (turn_id, step, role, text) select id, 0, 'user', $5 from turn
     )
     insert into events (conversation_id, seq, turn_id, data)
     select conversation_id, 1, id, json_build_object('type', 'message.added', 'turnId', id,
       'message', json_build_object('role', 'user', 'text', $5::text))
     from turn returning conversation_id as id`,
    [days, author, destination, guest, text],
  );
  return id;
}
