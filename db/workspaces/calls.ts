import { sql } from "kysely";
import { SILENCE_MS, type WorkspaceRequest } from "../../core/workspace.ts";
import { type Db, now, secondsFromNow } from "../database.ts";
import { notify } from "../notifications.ts";
import type { MaskedAnswer } from "./tables.ts";

export type CallRef = { callId: string; conversationId: string };

export async function offerCall(db: Db, ref: CallRef, request: WorkspaceRequest): Promise<void> {
  await db
    .insertInto("workspaceCalls")
    .values({ ...ref, request: JSON.stringify(request) })
    .execute();
  await notify(db, `workspace:${ref.conversationId}`);
}

/** A worker that died leaves its row behind, so the call itself must still be running. */
export async function listWaitingCalls(
  db: Db,
  conversationId: string,
): Promise<{ callId: string; request: WorkspaceRequest }[]> {
  return db
    .selectFrom("workspaceCalls")
    .innerJoin("calls", "calls.id", "callId")
    .select(["callId", "request"])
    .where("workspaceCalls.conversationId", "=", conversationId)
    .where("calls.status", "=", "running")
    .where("answer", "is", null)
    .execute();
}

/** Notes that a terminal is at work, and keeps its answer if that is the first. */
export async function hearTerminal(
  db: Db,
  { callId, conversationId }: CallRef,
  answer: MaskedAnswer | undefined,
): Promise<void> {
  await db
    .updateTable("workspaceCalls")
    .set({ heardAt: now, answer: answer && JSON.stringify(answer) })
    .where("callId", "=", callId)
    .where("conversationId", "=", conversationId)
    .where("answer", "is", null)
    .execute();
  if (answer) await notify(db, `workspace:${conversationId}`);
}

export async function readAnswer(db: Db, callId: string): Promise<MaskedAnswer | "due" | "silent"> {
  const row = await db
    .selectFrom("workspaceCalls")
    .select(["answer", sql<boolean>`heard_at > ${secondsFromNow(-SILENCE_MS / 1000)}`.as("heard")])
    .where("callId", "=", callId)
    .executeTakeFirst();
  return row?.answer ?? (row?.heard ? "due" : "silent");
}

export async function withdrawCall(db: Db, callId: string): Promise<void> {
  await db.deleteFrom("workspaceCalls").where("callId", "=", callId).execute();
}
