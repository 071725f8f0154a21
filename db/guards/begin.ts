import { randomUUID } from "node:crypto";
import { nameCall } from "../../core/arguments.ts";
import { describePlan, Plan } from "../../core/guards.ts";
import type { Job } from "../../core/jobs.ts";
import type { Followup } from "../../core/workflows.ts";
import type { Call } from "../calls.ts";
import type { Tx } from "../database.ts";
import { addErrand } from "../notices.ts";
import type { Request } from "../verdicts.ts";
import { announceGuard } from "./standing.ts";

/** Commits with the change's claim, so that no change is ever made without its guard. */
export async function beginGuard(
  tx: Tx,
  call: Call & Request,
  digests: { check: string; undo: string },
): Promise<Followup> {
  const id = randomUUID();
  const job: Job = { kind: "guard", id };
  const text = `Rove is guarding the change ${nameCall(call)}. ${describePlan(Plan.parse(call.input))}`;
  await addErrand(
    tx,
    call.conversationId,
    { id: call.requesterId, channel: call.channel },
    { text, path: "/approvals" },
    { id, status: "running", job: JSON.stringify(job), parkedUntil: new Date() },
  );
  await tx
    .insertInto("guards")
    .values({
      ...{ id, callId: call.id, digests: JSON.stringify(digests) },
      ...{ status: "changing", standing: "The change is being made." },
    })
    .execute();
  await tx
    .updateTable("calls")
    .set({ guardId: id, part: "change" })
    .where("id", "=", call.id)
    .execute();
  await announceGuard(tx, id);
  return { job };
}
