import type { Followup } from "../../core/workflows.ts";
import { underLock } from "../conversations.ts";
import type { Db } from "../database.ts";
import { settleAsStale } from "./lifecycle.ts";
import { readRow } from "./read.ts";

/**
 * Voids the waiting requests for tools that have changed. Call it after that change has committed.
 * It is for what people see: a request that it misses is found stale just before it would run.
 * `because` completes "This request is void, because …".
 */
export async function voidApprovals(
  db: Db,
  hasChanged: (tool: string) => boolean,
  because: string,
): Promise<Followup> {
  const pending = await db
    .selectFrom("approvals")
    .innerJoin("calls", "calls.id", "approvals.callId")
    .select(["approvals.id", "conversationId", "tool", "subject"])
    .where("approvals.status", "=", "pending")
    .execute();
  const outdated = pending.filter(({ tool, subject }) =>
    [{ tool }, ...Object.values(subject?.parts ?? {})].some((each) => hasChanged(each.tool)),
  );
  for (const { id, conversationId } of outdated) {
    await underLock(db, conversationId, async (tx) => {
      const row = await readRow(tx, id);
      if (row.status === "pending") await settleAsStale(tx, row, because);
    });
  }
  return { wake: outdated.map(({ id }) => id) };
}
