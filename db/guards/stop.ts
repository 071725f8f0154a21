import type { SeenGuard } from "../../core/api/approvals.ts";
import { Refusal } from "../../core/errors.ts";
import { TROUBLED, UNDER_WAY } from "../../core/guards.ts";
import type { Caller } from "../../core/people.ts";
import type { Followup } from "../../core/workflows.ts";
import { underLock } from "../conversations.ts";
import type { Db, Tx } from "../database.ts";
import { stopTurn } from "../turns.ts";
import { findGuard, type GuardRow, listGuardsOf, requireGuard, toSeenGuard } from "./read.ts";
import { hasUndoBegun } from "./stages.ts";
import { announceGuard, endGuard, updateGuard } from "./standing.ts";

type Done = Followup & { guard: SeenGuard };

function mayNotStop(): Refusal {
  return new Refusal(
    403,
    "This change was approved with its check and undo. Only an admin, or someone who may decide it, can end them.",
  );
}

async function act(
  db: Db,
  by: Caller,
  id: string,
  change: (tx: Tx, row: GuardRow) => Promise<Followup>,
): Promise<Done> {
  const { conversationId } = await requireGuard(db, id, by);
  return underLock(db, conversationId, async (tx) => {
    const row = await requireGuard(tx, id, by);
    if (!row.mayStop) throw mayNotStop();
    return { ...(await change(tx, row)), guard: toSeenGuard(await requireGuard(tx, id, by)) };
  });
}

/** Leaves the change as it is. Once this has returned, no undo runs. */
export function endChecks(db: Db, by: Caller, id: string): Promise<Done> {
  return act(db, by, id, async (tx, row) => {
    if (!UNDER_WAY.includes(row.status)) throw new Refusal(409, `It has ended. ${row.standing}`);
    if (await hasUndoBegun(tx, row)) throw new Refusal(409, "It is too late: the undo has begun.");
    const standing = `${by.name} stopped it, so nothing more is checked or undone.`;
    return endGuard(tx, row, { status: "stopped", standing, by });
  });
}

/** A person's Stop. Naming the errand of a guard or its undo takes the right to stop that guard. */
export function stopTurnFor(
  db: Db,
  by: Caller,
  conversationId: string,
  turnId?: string,
): ReturnType<typeof stopTurn> {
  return underLock(db, conversationId, async (tx) => {
    const guards = turnId ? await listGuardsOf(tx, conversationId) : [];
    const guard = guards.find(({ id, undoTurnId }) =>
      [id, undoTurnId].includes(turnId?.toLowerCase() ?? ""),
    );
    if (guard && !(await findGuard(tx, guard.id, by))?.mayStop) throw mayNotStop();
    return stopTurn(tx, conversationId, turnId);
  });
}

export function dismissGuard(db: Db, by: Caller, id: string): Promise<Done> {
  return act(db, by, id, async (tx, row) => {
    if (!TROUBLED.includes(row.status))
      throw new Refusal(
        409,
        "Only a guarded change that was left unchecked or not undone can be dismissed.",
      );
    if (row.dismissed) return {};
    await updateGuard(tx, row, { dismissed: true });
    await announceGuard(tx, id, by);
    return {};
  });
}
