import type { Actor } from "../../core/people.ts";
import { type Draft, pathOf, type Status, type Step } from "../../core/proposals.ts";
import { excerpt, storable } from "../../core/text.ts";
import type { Followup } from "../../core/workflows.ts";
import { settleAsStale } from "../approvals/lifecycle.ts";
import { readRow as readApproval } from "../approvals/read.ts";
import { underLock } from "../conversations.ts";
import { type Db, now, type Tx } from "../database.ts";
import { announce, type Notice, readErrand } from "../errands.ts";
import { notify } from "../notifications.ts";
import { stopTurn } from "../turns.ts";
import { isPublished, type ProposalRow, readRow } from "./read.ts";
import type { Facts } from "./tables.ts";

/** The proposal has changed since this work read it. Nothing was written. */
export class Outrun extends Error {}

export type News = {
  by?: Actor;
  /** For the audit log, where the proposal's title follows it. */
  change: string;
  /** More for the audit log. */
  details?: Record<string, string | undefined>;
  /** For the timeline and the conversation. */
  text: string;
  path?: string;
  /** The conversation hears of it from the approval's errand. */
  isQuiet?: boolean;
};

export type Move = {
  step?: Step;
  status?: Status;
  failedCheck?: string;
  /** In place of the news's text. */
  standing?: string;
  draft?: Draft;
  asker?: Actor;
  errandId?: string | null;
  activatedDigest?: string;
  /** These are replaced, and the others stay. */
  facts?: Facts;
  news?: News;
  /** Voids the waiting approval. It completes "This request is void, because …". */
  voids?: string;
};

export function noticeOf(row: ProposalRow, { text, path = pathOf(row) }: News): Notice {
  return { text: `Proposal ${row.number}, “${excerpt(row.title, 80)}”: ${text}`, path };
}

/** Takes the conversation's lock first, as every change to a conversation does, and then the proposal's. */
export function lockProposal<T>(
  db: Db,
  { id, conversationId }: Pick<ProposalRow, "id" | "conversationId">,
  work: (tx: Tx, row: ProposalRow) => Promise<T>,
): Promise<T> {
  const locked = async (tx: Tx): Promise<T> => work(tx, await readRow(tx, id, { lock: true }));
  return conversationId ? underLock(db, conversationId, locked) : db.transact(locked);
}

/** The same, for work that rests on `seen`. */
export function lockUnchanged<T>(
  db: Db,
  seen: ProposalRow,
  work: (tx: Tx, row: ProposalRow) => Promise<T>,
): Promise<T> {
  return lockProposal(db, seen, async (tx, row) => {
    if (row.revision !== seen.revision) throw new Outrun();
    return work(tx, row);
  });
}

async function voidApproval(tx: Tx, errandId: string, because: string): Promise<string[]> {
  const { conversationId, approvalId } = (await readErrand(tx, errandId)) ?? {};
  if (!conversationId || !approvalId) return [];
  return underLock(tx, conversationId, async () => {
    const approval = await readApproval(tx, approvalId);
    const isAsleep = approval.runAt !== null && approval.callStatus === "waiting";
    if (approval.status === "pending" || isAsleep) await settleAsStale(tx, approval, because);
    // No workflow would end its errand before its time.
    if (isAsleep) await stopTurn(tx, conversationId, errandId);
    return [approvalId];
  });
}

/** Every change to a locked proposal. Its news commits with it, so it is told exactly once. */
export async function writeMove(tx: Tx, row: ProposalRow, move: Move): Promise<Followup> {
  const { facts, news: told, voids, draft, asker, ...columns } = move;
  const news = told && { ...told, text: storable(told.text) };
  const title = draft?.title ?? row.title;
  const wake = voids && row.errandId ? await voidApproval(tx, row.errandId, voids) : [];
  await tx
    .updateTable("proposals")
    .set({
      ...(voids && { errandId: null }),
      ...(move.status && { failedCheck: null }),
      ...(news && { standing: news.text, polls: 0, movedAt: now }),
      ...columns,
      ...{ title, revision: row.revision + 1, dueAt: now },
      draft: draft && JSON.stringify(draft),
      asker: asker && JSON.stringify({ id: asker.id, channel: asker.channel }),
      facts: facts && JSON.stringify({ ...row.facts, ...facts }),
    })
    .where("id", "=", row.id)
    .execute();
  if (!news) return { wake };
  const { by, change, details, text, isQuiet } = news;
  await tx.insertInto("proposalTimeline").values({ proposalId: row.id, text }).execute();
  const { number, conversationId } = row;
  const entry = { kind: "proposal.changed", by, details: { change, number, ...details } } as const;
  // Until it is published, the title is as private as its conversation, and is erased with that.
  if (isPublished(row)) tx.audit({ ...entry, details: { ...entry.details, name: title } });
  else tx.audit({ ...entry, ...(conversationId && { conversationId, content: { name: title } }) });
  if (row.conversationId && !isQuiet)
    await announce(tx, row.conversationId, row.asker, noticeOf({ ...row, title }, news));
  await notify(tx, "inbox");
  return { wake };
}

export async function nameOf(db: Db, { id }: Actor): Promise<string> {
  const person = db.selectFrom("people").select("name").where("id", "=", id);
  return (await person.executeTakeFirstOrThrow()).name;
}
