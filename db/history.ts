import { type RawBuilder, sql } from "kysely";
import type { CallStatus } from "../core/calls.ts";
import type { Opaque } from "../core/history.ts";
import type { JsonObject } from "../core/json.ts";
import type { Named } from "../core/people.ts";
import { underLock } from "./conversations.ts";
import type { Db } from "./database.ts";
import { appendEvent } from "./events.ts";
import { type Attempt, touchAttempt } from "./steps.ts";
import type { Summary } from "./tables.ts";

/** Where `read_output` finds a text whole. */
export type Stored = { handle: string; length: number };

export type StoredCall = {
  id: string;
  tool: string;
  input: JsonObject;
  status: CallStatus;
  output: string | null;
  /** If not, its output is Rove's own words. */
  ran: boolean;
  editors: Named[] | null;
  stored: Stored | null;
};

export type StoredAttachment = { id: string; name: string; bytes: number } & (
  | { kind: "text"; ends: string; stored: Stored }
  | { kind: "image"; refuser: string | null }
);

export type Message = {
  /** Its turn's place in the conversation. */
  position: string;
  step: number;
  role: "user" | "assistant";
  text: string;
  opaque: Opaque | null;
  refuser: string | null;
  calls: StoredCall[];
  attachments: StoredAttachment[];
};

/** A conversation as far as a model needs it: a summary of its start, if it has one, and what came after. */
export type Past = { summary: string | null; messages: Message[] };

/** Far more than a summary ever leaves. It bounds the read even if every summary fails. */
const MAX_TURNS = 1000;

/** Reads up to and including the running turn, in a time that does not grow with what was summarised. */
export async function readPast(
  db: Db,
  { conversationId, summary, position: own }: Attempt,
): Promise<Past> {
  const { text = null, position = "0", step = 0, question = position } = summary ?? {};
  const keepsQuestion = summary?.question !== undefined;
  const stored = (match: string): RawBuilder<unknown> =>
    sql`(select json_build_object('handle', handle, 'length', length) from stored_texts where ${sql.raw(match)})`;
  const { rows } = await sql<Message>`
    select turn.position, step, role, text, opaque, refuser, calls, attachments
    from (
      select id, position from turns
      where conversation_id = ${conversationId} and position between ${question} and ${own}
      order by position desc limit ${MAX_TURNS}
    ) turn, lateral (
      select step, role, text, opaque, refused_by as refuser,
        to_json(array(
          select call from (
            select id, tool, input, status, output, started_at is not null as ran, ${stored("call_id = calls.id")} as stored,
              (select editors from approvals where call_id = calls.id) as editors
            from calls where turn_id = turn.id and step = messages.step order by position
          ) call
        )) as calls,
        to_json(array(
          select file from (
            select id, name, kind, bytes, ends, refused_by as refuser, ${stored("attachment_id = attachments.id")} as stored
            from attachments where turn_id = turn.id and messages.step = 0 order by position
          ) file
        )) as attachments
      from messages where turn_id = turn.id 
        and ((turn.position, step) > (${position}, ${step}) or (${keepsQuestion} and turn.position = ${question} and step = 0))
      order by step
    ) message
    order by turn.position, message.step
  `.execute(db);
  return { summary: text, messages: rows };
}

/** From now on the summary stands for the older messages. The events keep them all. */
export async function saveSummary(db: Db, attempt: Attempt, summary: Summary): Promise<void> {
  const { turnId, conversationId } = attempt;
  await underLock(db, conversationId, async (tx) => {
    if (!(await touchAttempt(tx, attempt))) return;
    await tx
      .updateTable("conversations")
      .set({ summary: JSON.stringify(summary), context: null })
      .where("id", "=", conversationId)
      .execute();
    await appendEvent(tx, conversationId, { type: "summary.added", turnId, text: summary.text });
  });
}

export async function saveFittingSize(
  db: Db,
  { conversationId }: Attempt,
  fittingSize: number,
): Promise<void> {
  await db
    .updateTable("conversations")
    .set({ fittingSize })
    .where("id", "=", conversationId)
    .execute();
}

/** Otherwise one message that a provider's filter turns down would fail every later request too. */
export async function noteRefusedMessage(
  db: Db,
  { conversationId }: Attempt,
  { position, step }: Message,
  provider: string,
): Promise<void> {
  const turn = db
    .selectFrom("turns")
    .select("id")
    .where("conversationId", "=", conversationId)
    .where("position", "=", position);
  await db
    .updateTable("messages")
    .set({ refusedBy: provider })
    .where("turnId", "=", turn)
    .where("step", "=", step)
    .execute();
}
