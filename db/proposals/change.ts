/** What people, and the model on their behalf, do to a proposal. */
import { sql } from "kysely";
import { Refusal } from "../../core/errors.ts";
import { canonicalJson } from "../../core/json.ts";
import type { Actor } from "../../core/people.ts";
import { type Draft, hasEnded, labelOf } from "../../core/proposals.ts";
import type { Followup } from "../../core/workflows.ts";
import { underLock } from "../conversations.ts";
import { type Db, now } from "../database.ts";
import { lockProposal, type Move, nameOf, writeMove } from "./move.ts";
import { isRevisable, type ProposalRow, readRow } from "./read.ts";
import { findRepo } from "./settings.ts";

export const NOT_SET_UP =
  "Proposals are not set up. An admin can do that under Settings → Proposals.";

async function requireRepo(db: Db): Promise<string> {
  const repo = await findRepo(db);
  if (!repo) throw new Refusal(409, NOT_SET_UP);
  return repo;
}

function refuseEnded(row: ProposalRow): void {
  if (hasEnded(row))
    throw new Refusal(409, `This proposal has ended: it was ${labelOf(row).toLowerCase()}.`);
}

/** With no move, the proposal only looks again. */
async function act(
  db: Db,
  by: Actor,
  id: string,
  decide: (row: ProposalRow, name: string) => Move | undefined,
): Promise<Followup> {
  return lockProposal(db, await readRow(db, id), async (tx, row) => {
    const move = decide(row, await nameOf(tx, by));
    const job = { kind: "proposal", id } as const;
    if (move) return { ...(await writeMove(tx, row, move)), job };
    await tx.updateTable("proposals").set({ dueAt: now }).where("id", "=", id).execute();
    return { job };
  });
}

/** Drafting a skill again revises the conversation's unpublished proposal for it, so it is safe to repeat. */
export function addProposal(
  db: Db,
  by: Actor,
  conversationId: string,
  draft: Draft,
): Promise<Followup & { id: string }> {
  return underLock(db, conversationId, async (tx) => {
    const repo = await requireRepo(tx);
    const earlier = await tx
      .selectFrom("proposals")
      .select("id")
      .where((eb) => eb.and({ conversationId, repo, step: "publish" }))
      .where("status", "in", ["open", "blocked"])
      .where(sql<boolean>`draft ->> 'skillName' = ${draft.skillName}`)
      .executeTakeFirst();
    if (earlier) return { ...earlier, ...(await reviseProposal(tx, by, earlier.id, draft)) };
    const { id } = await tx
      .insertInto("proposals")
      .values({
        ...{ conversationId, repo, authorId: by.id, title: draft.title },
        ...{ asker: JSON.stringify(by), draft: JSON.stringify(draft) },
      })
      .returning("id")
      .executeTakeFirstOrThrow();
    const followup = await act(tx, by, id, (_row, name) => ({
      news: { by, change: "drafted the proposal", text: `Drafted for ${name}.`, isQuiet: true },
    }));
    return { id, ...followup };
  });
}

export function reviseProposal(db: Db, by: Actor, id: string, draft: Draft): Promise<Followup> {
  return act(db, by, id, (row, name) => {
    refuseEnded(row);
    if (row.status === "open" && canonicalJson(row.draft) === canonicalJson(draft))
      return undefined;
    if (!isRevisable(row))
      throw new Refusal(
        409,
        "This proposal is already published. Push to its pull request on GitHub, or cancel it and draft another.",
      );
    return {
      ...{ draft, asker: by, status: "open", facts: { approvedBy: undefined } },
      voids: "the proposal was revised",
      news: { by, change: "revised the proposal", text: `Revised by ${name}.` },
    };
  });
}

export function retryProposal(db: Db, by: Actor, id: string): Promise<Followup> {
  return act(db, by, id, (row, name) => {
    refuseEnded(row);
    if (row.status === "open") return undefined;
    const news = { by, change: "retried the proposal", text: `Retried by ${name}.` };
    return { status: "open", asker: by, news };
  });
}

export function cancelProposal(db: Db, by: Actor, id: string): Promise<Followup> {
  return act(db, by, id, (row, name) => {
    if (row.status === "cancelled") return undefined;
    refuseEnded(row);
    const news = { by, change: "cancelled the proposal", text: `Cancelled by ${name}.` };
    return { status: "cancelled", voids: "the proposal was cancelled", news };
  });
}

export function readCaller(db: Db, callId: string): Promise<Actor> {
  return db
    .selectFrom("calls")
    .select(["requesterId as id", "channel"])
    .where("id", "=", callId)
    .executeTakeFirstOrThrow();
}
