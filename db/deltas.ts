import { sql } from "kysely";
import type { TurnRef } from "../core/conversations.ts";
import type { Delta } from "../core/events.ts";
import type { Db, Tx } from "./database.ts";
import { notification } from "./notifications.ts";

/** Who is writing: one try at a model step, or a running call. */
export type Writer = TurnRef & ({ attempt: number } | { callId: string });

/** Adds to the text so far. False, with nothing added, once the writer was stopped or replaced. */
export async function appendDeltas(db: Db, writer: Writer, deltas: Delta[]): Promise<boolean> {
  const { turnId, conversationId } = writer;
  // The share lock makes whoever ends the writer's work wait for these rows, and so see them.
  const current =
    "attempt" in writer
      ? sql`select from turns where id = ${turnId} and attempt = ${writer.attempt} for share`
      : sql`select from calls where id = ${writer.callId} and status = 'running' for share`;
  const { rows } = await sql`
    with current as (${current}), added as (
      insert into deltas (conversation_id, turn_id, data)
      select ${conversationId}, ${turnId}, data
      from current, unnest(${deltas.map((delta) => JSON.stringify(delta))}::json[]) as data
    )
    select ${notification(`conversation:${conversationId}`)}, set_config('synchronous_commit', 'off', true)
    from current
  `.execute(db);
  return rows.length > 0;
}

/** Removes a turn's deltas and gives the texts that they had built. */
export async function takeDeltas(
  tx: Tx,
  turnId: string,
): Promise<Partial<Record<Delta["type"], string>>> {
  const rows = await tx
    .deleteFrom("deltas")
    .where("turnId", "=", turnId)
    .returning(["id", "data"])
    .execute();
  const texts: Partial<Record<Delta["type"], string>> = {};
  for (const { data } of rows.sort((a, b) => Number(a.id) - Number(b.id))) {
    texts[data.type] = (texts[data.type] ?? "") + data.text;
  }
  return texts;
}
