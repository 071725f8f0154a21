import { type RawBuilder, sql } from "kysely";
import { Refusal } from "../../core/errors.ts";
import { type Actor, isGuest } from "../../core/people.ts";
import type { Erasure } from "../../core/retention.ts";
import { plural } from "../../core/text.ts";
import type { Followup } from "../../core/workflows.ts";
import { requireConversation, underLock } from "../conversations.ts";
import type { Db, Tx } from "../database.ts";

import { listGuardsOf } from "../guards/read.ts";
import { deleteProjectsOf } from "../projects/projects.ts";
import { deleteSchedulesOf } from "../schedules/change.ts";
import { stopTurn } from "../turns.ts";
import { IS_HELD, PLACED, shareRules } from "./conditions.ts";
import { eraseDrafts } from "./drafts.ts";
import { announceErasure, lockErasable, nextBatch, removeConversations } from "./erase.ts";

/** A turn that waits behind a command still being killed ends as soon as it begins. */
async function stopAllTurns(tx: Tx, conversationId: string): Promise<Followup[]> {
  const turns = await tx
    .updateTable("turns")
    .set({ stopping: true })
    .where("conversationId", "=", conversationId)
    .where("status", "in", ["queued", "running"])
    .returning(["id", "position"])
    .execute();
  const followups: Followup[] = [];
  for (const { id } of turns.sort((a, b) => Number(a.position) - Number(b.position))) {
    // Whichever turn this lets begin is stopped next.
    followups.push({ ...(await stopTurn(tx, conversationId, id)), start: undefined });
  }
  return followups;
}

/** Stops the conversation's turns and deletes it, unless something in it has yet to come to an end. */
export function deleteConversation(
  db: Db,
  by: Actor,
  id: string,
): Promise<{ followups: Followup[]; isDeleted: boolean }> {
  return db.transact(async (tx) => {
    await shareRules(tx);
    const followups = await underLock(tx, id, async () => {
      if ((await requireConversation(tx, by.id, id)).held)
        throw new Refusal(409, "This conversation is under a legal hold, so it cannot be deleted.");
      if ((await listGuardsOf(tx, id)).length > 0)
        throw new Refusal(
          409,
          "A guarded change here is still being checked or undone. Wait for it to end, or have it stopped in the inbox.",
        );
      return stopAllTurns(tx, id);
    });
    const isDeleted = (await lockErasable(tx, [id], sql`true`, "wait")).length > 0;
    if (isDeleted) {
      await removeConversations(tx, [id]);
      const details = { change: "deleted a conversation of their own" };
      tx.audit({ kind: "conversation.erased", by, conversationId: id, details });
      await announceErasure(tx);
    }
    return { followups, isDeleted };
  });
}

/** Their own, their errands outside any chat, and the direct messages of any guest known to be them. */
function belongsTo(personId: string): RawBuilder<boolean> {
  return sql`(conversations.owner_id = ${personId} or (
    conversations.owner_id is null and threads.direct is not false and (
    threads.started_by in (
      select guests.id from guests join people on people.id = linked_to or email = any(known_emails)
      where people.id = ${personId})
    or conversations.id in (select conversation_id from turns where author_id = ${personId}))))`;
}

async function requireLeaver(db: Db, personId: string): Promise<string> {
  const person = await db
    .selectFrom("people")
    .select(["name", "email", "active"])
    .where("id", "=", personId)
    .executeTakeFirstOrThrow(() => new Refusal(404, "There is no such person."));
  const { name, email, active } = person;
  const first = isGuest(person) ? `Take ${name} off the allowed users` : `Deactivate ${name}`;
  if (active) throw new Refusal(409, `${first} before erasing their conversations.`);
  return isGuest(person) ? name : email;
}

/** Each batch commits with its own audit entry, so it can be cut short and begun again. */
export async function deleteConversationsOf(db: Db, by: Actor, personId: string): Promise<Erasure> {
  const theirs = belongsTo(personId);
  await requireLeaver(db, personId);
  let erased = 0;
  for (let batch = await nextBatch(db, theirs, null); batch.length > 0; ) {
    erased += await db.transact(async (tx) => {
      await shareRules(tx);
      const ids = await lockErasable(tx, batch, theirs, "wait");
      const name = await requireLeaver(tx, personId);
      if (ids.length === 0) return 0;
      await removeConversations(tx, ids);
      const change = `erased ${plural(ids.length, "conversation")} of`;
      tx.audit({ kind: "conversation.erased", by, details: { change, name, erased: ids.length } });
      await announceErasure(tx);
      return ids.length;
    });
    batch = await nextBatch(db, theirs, batch.at(-1) ?? null);
  }
  await db.transact(async (tx) => {
    await shareRules(tx);
    const name = await requireLeaver(tx, personId);
    await eraseDrafts(tx, []);
    await deleteSchedulesOf(tx, by, personId);
    const count = await deleteProjectsOf(tx, personId);
    if (count === 0) return;
    const change = `erased ${plural(count, "project")} of`;
    tx.audit({ kind: "conversation.erased", by, details: { change, name, projects: count } });
  });
  const { rows } = await sql<{ held: number; kept: number }>`
    select count(*)::integer as kept, (count(*) filter (where ${IS_HELD}))::integer as held
    from ${PLACED} where ${theirs}
  `.execute(db);
  const { held = 0, kept = 0 } = rows[0] ?? {};
  return { erased, held, busy: kept - held };
}
