import { describeCounts, whyStopped } from "../../core/cases.ts";
import { Refusal } from "../../core/errors.ts";
import type { Actor } from "../../core/people.ts";
import { compareManifests, type Difference } from "../../core/plugins/difference.ts";
import type { Choice } from "../../core/plugins/installation.ts";
import type { Installer } from "../../core/plugins/installer.ts";
import { type Evidence, FailedCheck } from "../../core/plugins/release.ts";
import { CASES_CHECK, type Change, skillPathOf } from "../../core/proposals.ts";
import { labelIn } from "../../core/proposals-package.ts";
import type { Db, Tx } from "../../db/database.ts";
import { findPerson } from "../../db/people.ts";
import { readPrepared } from "../../db/plugins/read.ts";
import { whyUnapproved } from "../../db/plugins/sources.ts";
import { lockProposal, lockUnchanged, nameOf, writeMove } from "../../db/proposals/move.ts";
import { findInstalled, type Installed, readRow } from "../../db/proposals/read.ts";
import type { Review, Verified } from "../../db/proposals/tables.ts";
import { GitHubFault } from "../github/client.ts";
import { APPROVAL_SECONDS, seekApproval } from "./approvals.ts";
import { isTooLong, toChange } from "./inspect.ts";
import { awaitRelease, gatherEvidence, Unfinished } from "./release.ts";
import { attest, type Look, move, refuseFrozen, requireConnection, type Wait } from "./step.ts";

const MAX_NEEDS_TOLD = 5;

/** Verifies everything again, and hands the release to the installer if it is the one that was verified before. */
async function store(
  look: Look,
  installer: Installer<Tx>,
  first: Verified,
  evidence: Evidence[],
): Promise<Choice> {
  const { release, verified } = await gatherEvidence(look, evidence);
  const isSame = (["digest", "assetId", "commit"] as const).every(
    (key) => verified[key] === first[key],
  );
  attest(
    evidence,
    "unchanged",
    !isSame &&
      "The release's asset has been replaced since it was verified. A version never changes, so draft a new proposal.",
    "Just before activation, its digest, asset and commit were still the verified ones.",
  );
  return installer.store(undefined, release);
}

/** Each need is told once. It is met on the Plugins page, so that no secret is typed into a conversation. */
async function awaitNeeds(
  look: Look,
  needs: string[],
  installationId?: string,
): Promise<Wait | undefined> {
  const told = look.row.facts.needs ?? [];
  const text = `It cannot be activated yet. ${needs.slice(0, MAX_NEEDS_TOLD).join(" ")} An admin does that in Rove's plugin settings, never in a conversation.`;
  if (needs.join() === told.join()) return { on: "rove", standing: text };
  const path = `/settings/plugins${installationId ? `?id=${installationId}` : ""}`;
  const isNew = needs.some((need) => !told.includes(need));
  return move(look, {
    facts: { needs, installationId, approvedBy: undefined },
    voids: "the plugin is no longer ready",
    news: isNew ? { change: "found something missing for the proposal", text, path } : undefined,
  });
}

/**
 * A review shows only the pull request. The default branch may also hold what was rolled back, or
 * merged without a review, and that must not come in unseen behind this proposal.
 */
async function listUnreviewed(
  { db, row }: Look,
  { id, active }: Installed,
  review: Review,
): Promise<Change[]> {
  const { manifest } = await readPrepared(db, id, review.digest);
  const before = active && (await readPrepared(db, id, active.digest)).manifest;
  const own = labelIn(manifest, row.draft.skillName);
  const shown = new Map(review.changes.map(({ name, diff }) => [name, diff]));
  // The approval itself names a new plugin, and a new version.
  const hasNewDetails =
    before &&
    (["name", "category", "description"] as const).some((key) => before[key] !== manifest[key]);
  const isOwnFile = ({ part, name, diff }: Difference): boolean =>
    part === "skill" && name === own && diff === shown.get(skillPathOf(row.draft));
  const changes = compareManifests(before, manifest)
    .filter((each) => (each.part === "about" ? hasNewDetails : !isOwnFile(each)))
    .map(toChange)
    .filter(({ name, diff }) => shown.get(name) !== diff);
  if (!isTooLong(changes)) return changes;
  return changes.map(({ name }) => ({ name: `${name} (read it under Plugins)`, diff: "" }));
}

async function advance(look: Look, installer: Installer<Tx>): Promise<Wait | undefined> {
  const { db, row } = look;
  const { verified, review, trial, needs: told = [], approvedBy: by } = row.facts;
  if (!verified || !review) throw new Error("The proposal has not been verified");
  const stopped = !trial?.override && whyStopped(trial?.outcome ?? []);
  if (stopped)
    throw new FailedCheck(CASES_CHECK, `${stopped} An admin can override that, with a reason.`);
  await requireConnection(look);
  const unapproved = await whyUnapproved(db, row.repo);
  if (unapproved) return awaitNeeds(look, [unapproved]);
  const installed = await findInstalled(db, verified.digest);
  if (!installed) return void (await store(look, installer, verified, []));
  const { id: installationId, revision, active } = installed;
  const needs = await installer.whyNotReady(installationId, verified.digest);
  if (needs.length > 0) return awaitNeeds(look, needs, installationId);

  if (told.length > 0 || row.facts.revision !== revision) {
    const unreviewed = await listUnreviewed(look, installed, review);
    const facts = {
      needs: [],
      installationId,
      revision,
      replaces: active,
      unreviewed,
      approvedBy: undefined,
    };
    return move(look, { facts, voids: "the plugin was changed" });
  }
  if (!by) {
    const standing = await seekApproval(look);
    return standing ? { on: "rove", standing } : undefined;
  }
  // A freeze, an outage or a new run may have held it up.
  const hasLapsed = row.now.getTime() - row.movedAt.getTime() > APPROVAL_SECONDS * 1000;
  if (hasLapsed || (await findPerson(db, by.id))?.role !== "admin")
    return move(look, { facts: { approvedBy: undefined } });

  await refuseFrozen(db);
  const evidence: Evidence[] = [];
  await store(look, installer, verified, evidence);
  const name = await nameOf(db, by);
  if (trial?.outcome) {
    const overridden = trial.override ? ` ${trial.override.by} overrode that.` : "";
    evidence.push({ check: CASES_CHECK, found: `${describeCounts(trial.outcome)}.${overridden}` });
  }
  evidence.push(
    { check: "approval", found: `${name}, an admin, approved the activation.` },
    {
      check: "activation",
      found: `${row.repo} is an approved source, and the installer's own checks passed.`,
    },
  );
  const text = `Version ${review.version} is active. The next turn can use the skill ${row.draft.skillName}.`;
  // The revision that was approved, so that nothing can have changed since.
  const choice = { id: installationId, revision, digest: verified.digest };
  await installer
    .activate(by, choice, (outer) =>
      lockUnchanged(outer, row, async (tx, locked) => {
        await refuseFrozen(tx, { hold: true });
        await writeMove(tx, locked, {
          ...{ status: "activated", activatedDigest: verified.digest, facts: { evidence } },
          news: { by, change: "activated the proposal", text },
        });
      }),
    )
    .catch(async (error: unknown) => {
      const isOutrun = (await findInstalled(db, verified.digest))?.revision !== revision;
      if (!isOutrun) throw error;
    });
  return undefined;
}

export async function activate(look: Look, installer: Installer<Tx>): Promise<Wait | undefined> {
  try {
    return await advance(look, installer);
  } catch (error) {
    if (error instanceof Unfinished) return awaitRelease(error);
    const isInstallers =
      error instanceof Refusal && !(error instanceof FailedCheck || error instanceof GitHubFault);
    throw isInstallers ? new FailedCheck("activation", error.message) : error;
  }
}

/** Activates the version that the proposal replaced, or deactivates the plugin if it replaced none. */
export async function rollBack(
  db: Db,
  installer: Installer<Tx>,
  by: Actor,
  id: string,
): Promise<void> {
  const seen = await readRow(db, id);
  const {
    activatedDigest,
    facts: { replaces },
  } = seen;
  const installed = activatedDigest && (await findInstalled(db, activatedDigest));
  if (!installed || installed.active?.digest !== activatedDigest)
    throw new Refusal(
      409,
      "This proposal's version is not the active one. Choose a version under Plugins.",
    );
  const outcome = replaces
    ? `Version ${replaces.version} is active again.`
    : "The plugin is no longer active.";
  const text = `Rolled back by ${await nameOf(db, by)}. ${outcome}`;
  const record = (outer: Db): Promise<void> =>
    lockProposal(outer, seen, async (tx, row) => {
      await writeMove(tx, row, {
        status: "rolled-back",
        news: { by, change: "rolled back the proposal", text },
      });
    });
  const installation = { id: installed.id, revision: installed.revision };
  if (replaces) await installer.activate(by, { ...installation, digest: replaces.digest }, record);
  else await installer.deactivate(by, installation, record);
}
