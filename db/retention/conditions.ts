/** What retention asks about a conversation, as SQL over `conversations` or `PLACED`. */
import { type RawBuilder, sql } from "kysely";
import type { Periods } from "../../core/retention.ts";
import type { Tx } from "../database.ts";

/** Each conversation with its thread and that thread's destination, if it has them. */
export const PLACED = sql`conversations
  left join threads on threads.conversation_id = conversations.id
  left join destinations using (connection, tenant, destination)`;

export const HAS_CONTENT = sql<boolean>`conversations.last_seq > conversations.erased_seq`;

/** For a conversation with an owner this is all there is to ask, and it needs no join. */
export const IS_HELD_ITSELF = sql<boolean>`exists (
  select from holds where scope = 'everything'
    or holds.conversation_id = conversations.id or holds.person_id = conversations.owner_id)`;

/** By address too, so that unlinking an account is no way out of a hold. */
export const HELD_AUTHORS = sql`array(
  select person_id from holds where scope = 'person'
  union select guests.id from holds
    join people on people.id = holds.person_id
    join guests on guests.linked_to = people.id or people.email = any(guests.known_emails))`;

export const IS_HELD = sql<boolean>`(${IS_HELD_ITSELF} or (conversations.owner_id is null and (
  exists (select from holds where holds.destination = threads.destination)
  or (threads.started_by = any(${HELD_AUTHORS})) is true
  or ${HELD_AUTHORS} && array(select author_id from turns where conversation_id = conversations.id)
)))`;

export const IS_BUSY = sql<boolean>`conversations.id in (
  select conversation_id from turns where status in ('queued', 'running')
  union all select conversation_id from calls where status in ('waiting', 'running')
  union all select conversation_id from approvals join calls on calls.id = call_id where approvals.status = 'pending'
  union all select conversation_id from arrivals
  union all select conversation_id from undelivered_events
  union all select conversation_id from deliveries where finished_at is null)`;

export const STATE = sql<"due" | "held" | "busy">`
  case when ${IS_HELD} then 'held' when ${IS_BUSY} then 'busy' else 'due' end`;

/** How far a destination's row is believed. One that is neither `confirmed` nor `awaited` is unknown. */
export type Belief = { confirmed: RawBuilder<boolean>; awaited: RawBuilder<boolean> };

export const LAST_KNOWN: Belief = {
  confirmed: sql`destinations.checked_at is not null`,
  awaited: sql`false`,
};

export const NOTHING_KNOWN: Belief = { confirmed: sql`false`, awaited: sql`false` };

/** Whatever changes mid-sweep, no thread loses the longer period before its channel was asked about. */
export function confirmedSince(startedAt: Date): Belief {
  return {
    confirmed: sql`destinations.checked_at >= ${startedAt}`,
    awaited: sql`(threads.connection, threads.tenant, threads.destination) not in (
      select connection, tenant, destination from unconfirmed_destinations where retry_at is null)`,
  };
}

/** Days of 24 hours, whatever time zone Postgres is set to. */
export function afterDays(
  moment: RawBuilder<unknown>,
  days: RawBuilder<unknown>,
): RawBuilder<Date> {
  return sql`(${moment} + (${days})::integer * interval '24 hours')`;
}

export function periodOf({ privateDays, publicDays }: Periods, belief: Belief): RawBuilder<number> {
  return sql`case
    when threads.direct is not false then ${privateDays}::integer
    when ${belief.confirmed} and is_public and not is_shared then ${publicDays}
    when ${belief.confirmed} then ${privateDays}
    when ${belief.awaited} then ${Math.max(privateDays, publicDays)}
    else ${Math.min(privateDays, publicDays)} end`;
}

/** `updated_at` is the time of the last event, and nothing else moves it. */
export function expiryOf(periods: Periods, belief: Belief): RawBuilder<Date> {
  return afterDays(sql`conversations.updated_at`, periodOf(periods, belief));
}

export function expiredBy(at: Date, periods: Periods, belief: Belief): RawBuilder<boolean> {
  return sql`(${HAS_CONTENT} and ${expiryOf(periods, belief)} <= ${at})`;
}

/** Whose or where a conversation is, in words that reveal nothing of what was said. */
export const PLACE_NAME = sql<string>`case
  when conversations.owner_id is not null then (select name from people where id = conversations.owner_id)
  when threads.thread is null then coalesce((select max(name) || ', outside any chat'
    from turns join people on people.id = author_id where conversation_id = conversations.id), 'Rove')
  when threads.direct then (select name || ' in Slack' from people where id = threads.started_by)
  else coalesce('#' || destinations.name, threads.destination) end`;

const RULES_LOCK = sql`hashtext('rove retention')`;

/** Waits for erasures under way. So once a new hold or period has been accepted, none goes against it. */
export async function lockRules(tx: Tx): Promise<void> {
  await sql`select pg_advisory_xact_lock(${RULES_LOCK})`.execute(tx);
}

/** Holds and periods stay as they are until the transaction ends. Take it before any row lock. */
export async function shareRules(tx: Tx): Promise<void> {
  await sql`select pg_advisory_xact_lock_shared(${RULES_LOCK})`.execute(tx);
}
