/** What people, and the model on their behalf, do to a proposal. */
import { sql } from "kysely";
import { Refusal } from "../../core/errors.ts";
import { canonicalJson } from "../../core/json.ts";
import type { Actor, Caller } from "../../core/people.ts";
import { type Draft, hasEnded, labelOf } from "../../core/proposals.ts";
import type { Followup } from "../../core/workflows.ts";
import { forgetFaults } from "../cases/results.ts";
import { underLock } from "../conversations.ts";
import { type Db, now, type Tx } from "../database.ts";
import { findPerson } from "../people.ts";
import { lockProposal, type Move, nameOf, writeMove } from "./move.ts";
import { isPublished, isRevisable, type ProposalRow, readRow, visibleTo } from "./read.ts";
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
  decide: (row: ProposalRow, name: string, tx: Tx) => Promise<Move | undefined> | Move | undefined,
): Promise<Followup> {
  return lockProposal(db, await readRow(db, id), async (tx, row) => {
    const move = await decide(row, await nameOf(tx, by), tx);
    const job = { kind: "proposal", id } as const;
    if (move) return { ...(await writeMove(tx, row, move)), job };
    await tx.updateTable("proposals").set({ dueAt: now }).where("id", "=", id).execute();
    return { job };
  });
}

/** Drafting a skill again revises the conversation's unpublished proposal for it, if the caller may, so it is safe to repeat. */
export function addProposal(
  db: Db,
  by: Caller,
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
      .where(visibleTo(by))
      .where(sql<boolean>`draft ->> 'skillName' = ${draft.skillName}`)
      .executeTakeFirst();
    if (earlier) return { ...earlier, ...(await reviseProposal(tx, by, earlier.id, draft)) };
    const { id } = await tx
      .insertInto("proposals")
      .values({
        ...{ conversationId, repo, authorId: by.id, title: draft.title },
        ...{
          asker: JSON.stringify({ id: by.id, channel: by.channel }),
          draft: JSON.stringify(draft),
        },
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
  return act(db, by, id, async (row, name, tx) => {
    refuseEnded(row);
    if (row.status === "open") return undefined;
    // An override covers the results that the admin saw, and no new ones.
    if (row.step === "test" && !row.facts.trial?.override) await forgetFaults(tx, id);
    const news = { by, change: "retried the proposal", text: `Retried by ${name}.` };
    return { status: "open", asker: by, news };
  });
}

export function cancelProposal(
  db: Db,
  by: Actor,
  id: string,
  { onlyDraft = false } = {},
): Promise<Followup> {
  return act(db, by, id, (row, name) => {
    if (row.status === "cancelled") return undefined;
    refuseEnded(row);
    if (onlyDraft && isPublished(row))
      throw new Refusal(409, "It has just been published, so cancelling it needs an approval.");
    const news = { by, change: "cancelled the proposal", text: `Cancelled by ${name}.` };
    return { status: "cancelled", voids: "the proposal was cancelled", news };
  });
}

/** Voids the approvals to activate, waiting or given, of the proposals that `isOutdated`. They ask again. */
export async function outdateActivations(
  db: Db,
  because: string,
  isOutdated: (row: ProposalRow) => boolean,
): Promise<Followup[]> {
  const waiting = await db
    .selectFrom("proposals")
    .select(["id", "conversationId"])
    .where((eb) => eb.and({ step: "activate", status: "open" }))
    .execute();
  const followups: Followup[] = [];
  for (const each of waiting) {
    await lockProposal(db, each, async (tx, row) => {
      if (row.status !== "open" || !isOutdated(row)) return;
      const move = { facts: { revision: undefined, approvedBy: undefined }, voids: because };
      followups.push({
        ...(await writeMove(tx, row, move)),
        job: { kind: "proposal", id: row.id },
      });
    });
  }
  return followups;
}

export async function readCaller(db: Db, callId: string): Promise<Caller> {
  const { id, channel } = await db
    .selectFrom("calls")
    .select(["requesterId as id", "channel"])
    .where("id", "=", callId)
    .executeTakeFirstOrThrow();
  const person = await findPerson(db, id);
  if (!person) throw new Refusal(403, "Whoever asked for this no longer has access.");
  return { ...person, channel };
}
