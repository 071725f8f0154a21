import { type Selectable, sql, type UpdateObject } from "kysely";

import type { TurnRef } from "../core/conversations.ts";
import type { Opaque } from "../core/history.ts";
import type { Channel } from "../core/people.ts";

import type { Budgets } from "../core/usage.ts";
import type { Followup, OpenCall } from "../core/workflows.ts";
import { listOpenCalls } from "./calls.ts";
import { underLock } from "./conversations.ts";
import { type Db, now, type Tx } from "./database.ts";
import { appendDeltas, takeDeltas } from "./deltas.ts";
import { type NewCall, requestCalls } from "./requests.ts";
import type { LastCount, Tables } from "./tables.ts";
import { addReply, findTurn, finishTurn, type Turn } from "./turns.ts";

/** One try at a model step. A later try or a Stop takes away its right to write. */
export type Attempt = TurnRef & {
  attempt: number;
  /** Its turn's place in the conversation. */
  position: string;
  step: number;
  faults: number;
  authorId: string;
  channel: Channel;
  inWorkspace: boolean;
  budgets: Budgets;
  /** The company's. */
  instructions: string;
  catalogVersion: string;
} & Pick<
    Selectable<Tables["conversations"]>,
    "model" | "summary" | "context" | "fittingSize" | "foundTools"
  >;

/** Where a turn stands between model steps. */
export type Progress = Followup & { next: OpenCall[] | "finished" };

/** Counts a try, and reads all that the step needs but secrets, profiles and history. */
function takeAttempt(
  db: Db,
  turnId: string,
  isFirst: boolean,
): Promise<(Omit<Attempt, "step"> & Pick<Turn, "steps" | "stopping" | "errand">) | undefined> {
  return db
    .with("locked", (query) =>
      query
        .selectFrom("conversations")
        .select(["id", "model", "summary", "context", "fittingSize", "foundTools"])
        .where("id", "=", (eb) =>
          eb.selectFrom("turns").select("conversationId").where("id", "=", turnId),
        )
        .forNoKeyUpdate(),
    )
    .updateTable("turns")
    .from(["locked", "installation", "catalog"])
    .set({
      attempt: sql`attempt + 1`,
      movedAt: now,
      model: sql`coalesce(turns.model, locked.model)`,
    })
    .whereRef("locked.id", "=", "turns.conversationId")
    .where("turns.id", "=", turnId)
    .where("status", "=", "running")
    .where("parkedUntil", "is", null)
    .$if(isFirst, (query) => query.where(sql<boolean>`attempt = 0 and not stopping and not errand`))
    .returning(["turns.id as turnId", "conversationId", "turns.position", "authorId", "channel"])
    .returning(["attempt", "steps", "faults", "stopping", "errand", "turns.model"])
    .returning(["summary", "context", "fittingSize", "foundTools"])
    .returning(["budgets", "instructions", "catalog.version as catalogVersion"])
    .returning((eb) =>
      eb
        .exists(
          eb
            .selectFrom("conversationWorkspaces as own")
            .select("key")
            .whereRef("own.conversationId", "=", "locked.id"),
        )
        .$castTo<boolean>()
        .as("inWorkspace"),
    )
    .executeTakeFirst();
}

/** Gives the right to ask the model, unless the rows show that the turn has something else to do. */
export async function beginStep(
  db: Db,
  turnId: string,
  stepBudget: number,
): Promise<Attempt | Progress> {
  // A turn that nothing has touched has nothing else to do, so it needs no transaction.
  const first = await takeAttempt(db, turnId, true);
  if (first) return { ...first, step: 1 };
  const ref = await findTurn(db, turnId);
  if (!ref) return { next: "finished" };
  return underLock(db, ref.conversationId, async (tx) => {
    const turn = await takeAttempt(tx, turnId, false);
    if (!turn) return { next: "finished" };
    const { steps, stopping, errand } = turn;
    const calls = steps > 0 ? await listOpenCalls(tx, turnId) : [];
    if (calls.length > 0) return { next: calls };
    if (stopping || errand || steps >= stepBudget) {
      const reason = stopping ? "cancelled" : errand ? "answered" : "limit";
      return { next: "finished", ...(await finishTurn(tx, ref, reason)) };
    }
    const attempt = { ...turn, step: steps + 1 };
    await discardText(tx, attempt);
    return attempt;
  });
}

async function discardText(tx: Tx, attempt: Attempt): Promise<void> {
  const { turnId } = attempt;
  if (Object.keys(await takeDeltas(tx, turnId)).length === 0) return;
  await appendDeltas(tx, attempt, [{ type: "text.reset", turnId, text: "", offset: 0 }]);
}

/** Notes that the attempt is alive and applies `changes`. False once it may no longer write. */
export async function touchAttempt(
  db: Db,
  { turnId, attempt }: Attempt,
  changes: UpdateObject<Tables, "turns"> = {},
): Promise<boolean> {
  const { numUpdatedRows } = await db
    .updateTable("turns")
    .set({ ...changes, movedAt: now })
    .where("id", "=", turnId)
    .where("attempt", "=", attempt)
    .executeTakeFirstOrThrow();
  return numUpdatedRows > 0;
}

/** For a conversation that began before it had a model. */
export async function pinModel(db: Db, attempt: Attempt, model: string): Promise<void> {
  await underLock(db, attempt.conversationId, async (tx) => {
    await touchAttempt(tx, attempt, { model });
    await tx
      .updateTable("conversations")
      .set({ model })
      .where("id", "=", attempt.conversationId)
      .where("model", "is", null)
      .execute();
  });
}

/** Counts a try at a summary, and gives how many the turn has had. */
export async function countSummary(db: Db, { turnId }: Attempt): Promise<number> {
  const { summaries } = await db
    .updateTable("turns")
    .set({ summaries: sql`summaries + 1` })
    .where("id", "=", turnId)
    .returning("summaries")
    .executeTakeFirstOrThrow();
  return summaries;
}

/** Counts a passing fault, and clears the half reply from people's screens. */
export async function recordFault(db: Db, attempt: Attempt): Promise<void> {
  await underLock(db, attempt.conversationId, async (tx) => {
    if (await touchAttempt(tx, attempt, { faults: attempt.faults + 1 }))
      await discardText(tx, attempt);
  });
}

export async function failStep(db: Db, attempt: Attempt, error: string): Promise<Progress> {
  return underLock(db, attempt.conversationId, async (tx) => {
    if (!(await touchAttempt(tx, attempt))) return { next: [] };
    return { next: "finished", ...(await finishTurn(tx, attempt, "failed", error)) };
  });
}

export type StepResult = {
  text: string;
  reasoning: string;
  opaque?: Opaque;
  calls: NewCall[];
  model: string;
  /** Absent if the provider gave no counts. */
  context?: LastCount;
  windowTokens?: number;
  unavailable: string[];
  /** Why a reply without calls is not a whole answer. */
  error?: string;
};

/** Stores the reply, its calls and their approvals at once, or nothing if the attempt is outdated. */
export async function recordStep(
  db: Db,
  attempt: Attempt,
  result: StepResult,
  approvalSeconds: number,
): Promise<Progress> {
  const { turnId, conversationId, step } = attempt;
  return underLock(db, conversationId, async (tx) => {
    const { context, windowTokens = null, unavailable, model } = result;
    const { rows } = await sql`
      with current as (
        update turns set steps = ${step}, faults = 0, window_tokens = ${windowTokens},
          unavailable = ${unavailable}, attempt = attempt + 1, moved_at = ${now}
        where id = ${turnId} and attempt = ${attempt.attempt} returning id
      ), counted as (
        update conversations set context = ${context ? JSON.stringify(context) : null}
        from current where conversations.id = ${conversationId} and model = ${model}
      )
      select from current
    `.execute(tx);
    if (rows.length === 0) return { next: [] };
    await addReply(tx, attempt, { step, ...result });
    if (result.calls.length === 0) {
      const followup = await finishTurn(
        tx,
        attempt,
        result.error ? "failed" : "answered",
        result.error,
      );
      return { next: "finished", ...followup };
    }
    await takeDeltas(tx, turnId);
    await requestCalls(tx, attempt, result.calls, approvalSeconds);
    return { next: await listOpenCalls(tx, turnId) };
  });
}
