import { type RawBuilder, type Selectable, sql } from "kysely";
import type { Page, Paging } from "../../core/api/route.ts";
import { Refusal } from "../../core/errors.ts";
import type { Named, Person } from "../../core/people.ts";
import { hasEnded, type Proposal, type ProposalSummary } from "../../core/proposals.ts";
import { type Db, now, toPage } from "../database.ts";
import { readErrand } from "../errands.ts";
import type { InstallationRow } from "../plugins/read.ts";
import type { Tables } from "../tables.ts";
import type { Facts } from "./tables.ts";

/** `now` is Postgres's clock as the row was read. */
export type ProposalRow = Selectable<Tables["proposals"]> & { now: Date };

type Filter = { id?: string; number?: number; conversationId?: string; viewer?: Person };

function noSuchProposal(): Refusal {
  return new Refusal(404, "There is no such proposal, or it is not yours to see.");
}

export function readRow(db: Db, id: string, { lock = false } = {}): Promise<ProposalRow> {
  return db
    .selectFrom("proposals")
    .selectAll()
    .select(now.as("now"))
    .where("id", "=", id)
    .$if(lock, (query) => query.forNoKeyUpdate())
    .executeTakeFirstOrThrow(noSuchProposal);
}

/** From when Rove has made its commit. */
export function isPublished({ facts }: ProposalRow): boolean {
  return facts.ownCommits !== undefined;
}

/** After publishing, a revision is a push. */
export function isRevisable(row: ProposalRow): boolean {
  return !hasEnded(row) && !isPublished(row);
}

/** A member's own include those that they drafted on a channel before linking their account. */
export function visibleTo(viewer: Person | undefined): RawBuilder<boolean> {
  if (viewer?.role !== "member") return sql`true`;
  return sql`(author_id = ${viewer.id} or author_id in (select id from guests where linked_to = ${viewer.id}))`;
}

export async function listProposals(
  db: Db,
  { limit, cursor, viewer, id, number, conversationId }: Filter & Paging,
): Promise<Page<ProposalSummary>> {
  const author = sql<Named>`(select json_build_object('id', id, 'name', name) from people where id = author_id)`;
  const rows = await db
    .selectFrom("proposals")
    .select(["id", "number", "title", "repo", "step", "status", "standing", "failedCheck"])
    .select(["movedAt", author.as("author"), sql<string>`number::text`.as("position")])
    .where((eb) => eb.and({ id, number, conversationId }))
    .where(visibleTo(viewer))
    .$if(cursor !== undefined, (query) => query.where(sql<boolean>`number < ${cursor}::bigint`))
    .orderBy("number", "desc")
    .limit(limit + 1)
    .execute();
  return toPage(rows, limit, ({ position, movedAt, ...row }) => ({
    ...row,
    movedAt: movedAt.toISOString(),
  }));
}

export async function requireProposal(db: Db, filter: Filter): Promise<ProposalSummary> {
  const [found] = (await listProposals(db, { ...filter, limit: 1 })).items;
  if (!found) throw noSuchProposal();
  return found;
}

export type Installed = { id: string; revision: string; active: Facts["replaces"] };

/** The installation that holds this version's contents, if one does. */
export async function findInstalled(db: Db, digest: string): Promise<Installed | undefined> {
  const row = await db
    .selectFrom("pluginVersions")
    .innerJoin("pluginInstallations", "id", "installationId")
    .leftJoin("pluginPins", "pluginPins.digest", "activeDigest")
    .select(["id", "revision", "activeDigest", "version"])
    .where("pluginVersions.digest", "=", digest)
    .where("manifest", "is not", null)
    .executeTakeFirst();
  if (!row) return undefined;
  const { activeDigest, version, ...seen } = row;
  return {
    ...seen,
    active: activeDigest && version ? { digest: activeDigest, version } : undefined,
  };
}

export function findInstallation(
  db: Db,
  repo: string,
  pluginId: string,
): Promise<InstallationRow | undefined> {
  return db
    .selectFrom("pluginInstallations")
    .selectAll()
    .where((eb) => eb.and({ repo, pluginId }))
    .executeTakeFirst();
}

function linksOf({ pull, verified, review }: Facts): Proposal["links"] {
  const releaseUrl =
    verified && pull?.url.replace(/pull\/\d+$/, `releases/tag/v${review?.version}`);
  return [
    { label: `Pull request #${pull?.number}`, url: pull?.url ?? "" },
    { label: "Workflow run", url: verified?.runUrl ?? "" },
    { label: `Release ${review?.version}`, url: releaseUrl ?? "" },
  ].filter(({ url }) => /^https?:\/\//.test(url));
}

/** Its trial is read apart. */
export async function readProposal(
  db: Db,
  id: string,
  viewer: Person,
): Promise<Omit<Proposal, "trial">> {
  const summary = await requireProposal(db, { id, viewer });
  const row = await readRow(db, id);
  const { draft, facts, errandId, activatedDigest } = row;
  const { review } = facts;
  const timeline = await db
    .selectFrom("proposalTimeline")
    .select(["at", "text"])
    .where("proposalId", "=", id)
    .orderBy("position")
    .execute();
  const installed = activatedDigest ? await findInstalled(db, activatedDigest) : undefined;
  return {
    ...summary,
    draft,
    isRevisable: isRevisable(row),
    mayRollBack: installed?.active?.digest === activatedDigest,
    approvalId: (errandId && (await readErrand(db, errandId))?.approvalId) ?? null,
    needs: row.status === "open" ? (facts.needs ?? []) : [],
    installationId: facts.installationId ?? null,
    links: linksOf(facts),
    diff: review ? { commit: review.commit, changes: review.changes } : null,
    evidence: [...(review?.evidence ?? []), ...(facts.evidence ?? [])],
    timeline: timeline.map(({ at, text }) => ({ at: at.toISOString(), text })),
  };
}
