import { sql } from "kysely";
import { WATCHING } from "../../core/proposals.ts";
import type { Db, Tx } from "../database.ts";

export type Candidate = { repo: string; pluginId: string; version: string; digest: string };

/** From now on only a proposal can activate this version. */
export async function reserveVersion(
  db: Db,
  { id: proposalId, repo }: { id: string; repo: string },
  { id: pluginId, version }: { id: string; version: string },
): Promise<void> {
  await db
    .insertInto("proposalVersions")
    .values({ proposalId, repo, pluginId, version })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** A push, a merge and a release can all fall between two looks, under a version that nothing has reserved. */
function findUnseenSource(
  tx: Tx,
  { repo, digest }: Candidate,
): Promise<{ number: number } | undefined> {
  return tx
    .selectFrom(["proposals", "pluginVersions"])
    .select("number")
    .where((eb) => eb.and({ repo, digest }))
    .where("step", "in", WATCHING)
    .where("dueAt", "is not", null)
    .whereRef("lookedAt", "<", "preparedAt")
    .where(
      sql<boolean>`draft ->> 'skillName' in (select skill ->> 'name' from json_array_elements(contents -> 'skills') skill)`,
    )
    .executeTakeFirst();
}

/**
 * A proposal whose skill made a test case worse, and is in this version word for word. Otherwise a new
 * version number would be a way round. A skill that has been active has passed, or was overridden.
 */
function findWorsening(tx: Tx, { digest }: Candidate): Promise<{ number: number } | undefined> {
  const holders = sql`select from plugin_versions, json_array_elements(contents -> 'skills') skill
    where encode(sha256(convert_to(skill ->> 'markdown', 'utf8')), 'hex') = facts #>> '{trial,skillDigest}'`;
  return tx
    .selectFrom("proposals")
    .select("number")
    .where(
      "id",
      "in",
      tx.selectFrom("caseResults").select("proposalId").where("verdict", "=", "worse"),
    )
    .where(sql<boolean>`facts #> '{trial,override}' is null`)
    .where(sql<boolean>`exists (${holders} and digest = ${digest})`)
    .where(sql<boolean>`not exists (${holders} and activated_at is not null)`)
    .executeTakeFirst();
}

/** Why a release may not be activated, if a published proposal stands in its way. Ask it in the activating transaction. */
export async function whyGated(tx: Tx, candidate: Candidate): Promise<string | undefined> {
  const { repo, pluginId, version, digest } = candidate;
  const holders = await tx
    .selectFrom("proposalVersions")
    .innerJoin("proposals", "id", "proposalId")
    .select(["number", "activatedDigest"])
    .where((eb) => eb.and({ "proposals.repo": repo, pluginId, version }))
    .orderBy("number", "desc")
    .execute();
  // Two proposals may have chosen one version. It is enough that one of them carried it through.
  if (holders.some(({ activatedDigest }) => activatedDigest === digest)) return undefined;
  // Or a branch that names an old version would take away the rollback to it.
  const wasActive = await tx
    .selectFrom("pluginVersions")
    .select("digest")
    .where("digest", "=", digest)
    .where("activatedAt", "is not", null)
    .executeTakeFirst();
  if (wasActive) return undefined;
  const worsening = await findWorsening(tx, candidate);
  if (worsening)
    return `This version has the skill of proposal ${worsening.number}, with which a test case got worse. An admin can override that, with a reason, under Proposals.`;
  if (holders[0])
    return `Version ${version} belongs to proposal ${holders[0].number}, and only that proposal can activate it. See it under Proposals, or release another version.`;
  const source = await findUnseenSource(tx, candidate);
  return (
    source &&
    `This version has the skill of proposal ${source.number}, and may come from its pull request. Have that proposal check GitHub now, or cancel it, and then try again.`
  );
}
