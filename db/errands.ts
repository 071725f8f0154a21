/**
 * An errand is a turn that Rove starts itself, with no model: a notice, and perhaps one call. It
 * runs beside the conversation's chat, and its call goes through the same door as any other.
 */
import { type Action, type CallStatus, callId } from "../core/calls.ts";
import type { Job } from "../core/jobs.ts";
import type { Actor } from "../core/people.ts";
import type { Followup } from "../core/workflows.ts";
import { underLock } from "./conversations.ts";
import type { Db } from "./database.ts";
import { addErrand, addNotice, type Notice } from "./notices.ts";
import { requestCalls } from "./requests.ts";

export type { Notice };

/** Tells the conversation something, on behalf of `by`. Its model hears of it with the next message. */
export function announce(db: Db, conversationId: string, by: Actor, notice: Notice): Promise<void> {
  return underLock(db, conversationId, (tx) => addNotice(tx, conversationId, by, notice));
}

export type Errand = {
  /** Without one, it gets a conversation that is in nobody's list. */
  conversationId?: string;
  by: Actor;
  notice: Notice;
  call: { action: Action; digest: string };
  /** How long its approval waits, unless a rule says. */
  approvalSeconds: number;
  /** Woken when the errand has ended. */
  job?: Job;
};

/** Stores the errand and has policy judge its call. No model ever hears of it. */
export async function startErrand(
  db: Db,
  { by, notice, call, approvalSeconds, job, ...errand }: Errand,
): Promise<Followup & { turnId: string; conversationId: string }> {
  return db.transact(async (outer) => {
    const unlisted = outer.insertInto("conversations").defaultValues().returning("id");
    const conversationId = errand.conversationId ?? (await unlisted.executeTakeFirstOrThrow()).id;
    return underLock(outer, conversationId, async (tx) => {
      const running = { status: "running", steps: 1, job: job && JSON.stringify(job) } as const;
      const start = {
        turnId: await addErrand(tx, conversationId, by, notice, running),
        conversationId,
      };
      const step = { ...start, step: 1, authorId: by.id, channel: by.channel };
      await requestCalls(tx, step, [call], approvalSeconds);
      return { ...start, start };
    });
  });
}

export type ErrandState = {
  conversationId: string;
  requesterId: string;
  approvalId: string | null;
  status: CallStatus;
  /** The door let it through: policy, the votes and the freeze were checked just before. */
  wasAllowed: boolean;
  output: string | null;
};

/** Undefined once retention has erased it. */
export async function readErrand(db: Db, turnId: string): Promise<ErrandState | undefined> {
  const call = await db
    .selectFrom("calls")
    .leftJoin("approvals", "approvals.callId", "calls.id")
    .select(["conversationId", "requesterId", "calls.status", "output", "startedAt"])
    .select("approvals.id as approvalId")
    .where("calls.id", "=", callId(turnId, 1, 0))
    .executeTakeFirst();
  if (!call) return undefined;
  const { startedAt, ...state } = call;
  return { ...state, wasAllowed: startedAt !== null };
}
