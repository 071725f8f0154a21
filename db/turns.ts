import { type Selectable, sql } from "kysely";
import type { TurnRef } from "../core/conversations.ts";
import { Refusal } from "../core/errors.ts";
import type { FinishReason } from "../core/events.ts";
import type { Opaque } from "../core/history.ts";
import type { Actor, Channel } from "../core/people.ts";
import { excerpt, printable } from "../core/text.ts";
import { ContextUse } from "../core/usage.ts";
import type { Followup } from "../core/workflows.ts";
import { withdrawApprovals } from "./approvals/lifecycle.ts";
import { attach } from "./attachments.ts";
import { closeOpenCalls } from "./calls.ts";
import { underLock } from "./conversations.ts";
import { type Db, now, type Tx } from "./database.ts";
import { takeDeltas } from "./deltas.ts";
import { appendEvent } from "./events.ts";
import type { Tables } from "./tables.ts";

export type Turn = Selectable<Tables["turns"]>;

const MAX_QUEUED_TURNS = 100;

function latestTurn(tx: Tx, conversationId: string): Promise<Turn | undefined> {
  return tx
    .selectFrom("turns")
    .selectAll()
    .where("conversationId", "=", conversationId)
    .where("errand", "=", false)
    .orderBy("position", "desc")
    .limit(1)
    .executeTakeFirst();
}

/** Stores a message as a new turn, which waits if an earlier one is unfinished. */
export async function acceptMessage(
  db: Db,
  conversationId: string,
  {
    text,
    requestId,
    by,
    attachments: ids,
  }: { text: string; requestId?: string; by: Actor; attachments: string[] },
): Promise<Followup & { turnId: string }> {
  return underLock(db, conversationId, async (tx) => {
    const turns = await tx
      .selectFrom("turns")
      .select(["id", "requestId"])
      .where("errand", "=", false)
      .where("conversationId", "=", conversationId)
      .where((eb) =>
        eb("status", "in", ["queued", "running"]).or("requestId", "=", requestId ?? ""),
      )
      .execute();
    const repeated = turns.find((turn) => turn.requestId === requestId);
    if (repeated) return { turnId: repeated.id };
    if (turns.length > MAX_QUEUED_TURNS) {
      throw new Refusal(
        429,
        `${MAX_QUEUED_TURNS} messages are already waiting in this conversation.`,
      );
    }
    const status = turns.length > 0 ? "queued" : "running";
    const turnId = await insertTurn(tx, by, { conversationId, requestId, status });
    const attachments = await attach(tx, { turnId, conversationId }, ids);
    const title = printable(excerpt(text.trim() || (attachments[0]?.name ?? ""), 80));
    await tx
      .with("message", (query) =>
        query.insertInto("messages").values({ turnId, step: 0, role: "user", text }),
      )
      .updateTable("conversations")
      .set({
        title: sql`coalesce(nullif(title, ''), ${title})`,
        position: sql`nextval('conversation_positions')`,
        archived: false,
      })
      .where("id", "=", conversationId)
      .execute();
    await appendEvent(tx, conversationId, {
      type: "message.added",
      turnId,
      message: { role: "user", text, ...(attachments.length > 0 && { attachments }) },
    });
    return status === "running" ? { turnId, start: { turnId, conversationId } } : { turnId };
  });
}

/**
 * Starts a turn with no new message. The model sees the results so far, so no tool is repeated. It
 * stays its author's, whoever asks, since it is their message that is being answered.
 */
export async function resumeTurn(
  db: Db,
  conversationId: string,
  channel: Channel,
  onlyTurnId?: string,
): Promise<TurnRef> {
  return underLock(db, conversationId, async (tx) => {
    const latest = await latestTurn(tx, conversationId);
    const isResumable = latest?.reason === "failed" || latest?.reason === "limit";
    if (!isResumable || latest.id !== (onlyTurnId ?? latest.id)) {
      throw new Refusal(
        409,
        "Only a last turn that failed or reached its step budget can be resumed.",
      );
    }
    // Or one press of Continue would free an alert's run from the rules for triggers.
    const isRun = latest.channel === "schedule" || latest.channel === "trigger";
    const by = { id: latest.authorId, channel: isRun ? latest.channel : channel };
    const turnId = await insertTurn(tx, by, { conversationId, status: "running" });
    await appendEvent(tx, conversationId, { type: "turn.resumed", turnId });
    return { turnId, conversationId };
  });
}

async function insertTurn(
  tx: Tx,
  { id: authorId, channel }: Actor,
  turn: Pick<Turn, "conversationId" | "status"> & { requestId?: string },
): Promise<string> {
  return (
    await tx
      .insertInto("turns")
      .values({ ...turn, authorId, channel })
      .returning("id")
      .executeTakeFirstOrThrow()
  ).id;
}

/**
 * Stops the chat's running turn, or the named one, and keeps its text so far. It needs no worker and no Temporal, except that
 * a turn with a command still running ends only once that command has been killed.
 */
export async function stopTurn(
  db: Db,
  conversationId: string,
  turnId?: string,
): Promise<Followup & { turnId: string | null }> {
  return underLock(db, conversationId, async (tx) => {
    const turn = await tx
      .updateTable("turns")
      .set({ stopping: true, attempt: sql`attempt + 1` })
      .where("conversationId", "=", conversationId)
      .where("status", "=", "running")
      .where((eb) => (turnId ? eb("id", "=", turnId) : eb("errand", "=", false)))
      .returningAll()
      .executeTakeFirst();
    if (!turn) return { turnId: null };
    const ref = { turnId: turn.id, conversationId };
    const wake = await withdrawApprovals(tx, ref);
    const stillRunning = await closeOpenCalls(tx, ref, "unclaimed");
    if (stillRunning) return { turnId: turn.id, wake };
    const { "text.delta": text = "", "reasoning.delta": reasoning = "" } = await takeDeltas(
      tx,
      turn.id,
    );
    if (text || reasoning)
      await addReply(tx, ref, {
        step: turn.steps + 1,
        text,
        reasoning,
        model: turn.model ?? undefined,
      });
    return { turnId: turn.id, wake, ...(await finishTurn(tx, ref, "cancelled")) };
  });
}

/** Stops the turns of everyone who has lost access, those that wait in line too. */
export async function stopLeaversTurns(db: Db): Promise<Followup[]> {
  const unfinished = await db
    .selectFrom("turns")
    .innerJoin("people", "people.id", "authorId")
    .select(["turns.id", "conversationId"])
    .where("active", "=", false)
    .where("status", "in", ["queued", "running"])
    .orderBy("position")
    .execute();
  const followups: Followup[] = [];
  for (const { id, conversationId } of unfinished) {
    await underLock(db, conversationId, async (tx) => {
      // One that waits behind someone else's turn, or a command still being killed, ends as soon as it begins.
      await tx.updateTable("turns").set({ stopping: true }).where("id", "=", id).execute();
      followups.push(await stopTurn(tx, conversationId, id));
    });
  }
  return followups;
}

/** Ends a turn whose workflow could not go on, leaving no call without a result. */
export async function failTurn(db: Db, turnId: string, error: string): Promise<Followup> {
  const ref = await findTurn(db, turnId);
  if (!ref) return {};
  return underLock(db, ref.conversationId, async (tx) => {
    const wake = await withdrawApprovals(tx, ref);
    await closeOpenCalls(tx, ref, "all");
    return { wake, ...(await finishTurn(tx, ref, "failed", error)) };
  });
}

export async function findTurn(db: Db, turnId: string): Promise<TurnRef | undefined> {
  return db
    .selectFrom("turns")
    .select(["id as turnId", "conversationId"])
    .where("id", "=", turnId)
    .executeTakeFirst();
}

export async function addReply(
  tx: Tx,
  { turnId, conversationId }: TurnRef,
  {
    step,
    text,
    reasoning,
    opaque,
    model,
  }: { step: number; text: string; reasoning: string; opaque?: Opaque; model?: string },
): Promise<void> {
  await tx
    .insertInto("messages")
    .values({ turnId, step, role: "assistant", text, opaque: opaque && JSON.stringify(opaque) })
    .execute();
  if (!text && !reasoning) return;
  const message = { role: "assistant", text, model, ...(reasoning && { reasoning }) } as const;
  await appendEvent(tx, conversationId, { type: "message.added", turnId, message });
}

/** Ends a turn that has no open call, and lets the next in line run. */
export async function finishTurn(
  tx: Tx,
  { turnId, conversationId }: TurnRef,
  reason: FinishReason,
  error?: string,
): Promise<Followup> {
  const turn = await tx
    .with("superseded", (query) => query.deleteFrom("deltas").where("turnId", "=", turnId))
    .updateTable("turns")
    .set({ status: "finished", reason, attempt: sql`attempt + 1` })
    .where("id", "=", turnId)
    .where("status", "=", "running")
    .returning((eb) => [
      "inputTokens",
      "outputTokens",
      "model",
      "unavailable",
      "errand",
      "job",
      eb
        .selectFrom("conversations")
        .select("context")
        .where("id", "=", conversationId)
        .as("context"),
      eb
        .selectFrom("turns")
        .select("id")
        .where("conversationId", "=", conversationId)
        .where("status", "=", "queued")
        .orderBy("position")
        .limit(1)
        .as("nextId"),
    ])
    .executeTakeFirst();
  if (!turn) return {};
  const usage = { inputTokens: Number(turn.inputTokens), outputTokens: Number(turn.outputTokens) };
  await appendEvent(tx, conversationId, {
    type: "turn.finished",
    turnId,
    reason,
    usage,
    error,
    model: turn.model ?? undefined,
    context: ContextUse.safeParse(turn.context).data,
    ...(turn.unavailable.length > 0 && { unavailable: turn.unavailable }),
  });
  const job = turn.job ?? undefined;
  if (turn.errand || !turn.nextId) return { job };
  await tx
    .updateTable("turns")
    .set({ status: "running", movedAt: now })
    .where("id", "=", turn.nextId)
    .execute();
  return { job, start: { turnId: turn.nextId, conversationId } };
}
