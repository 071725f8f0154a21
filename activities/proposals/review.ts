/** Watching the pull request, and two of the steps that do. */
import { MANIFEST_FILE } from "../../core/plugins/manifest.ts";
import { FailedCheck } from "../../core/plugins/release.ts";
import { branchOf, shortCommit } from "../../core/proposals.ts";
import type { Move } from "../../db/proposals/move.ts";
import { noteLook } from "../../db/proposals/schedule.ts";
import { whyNoWorkflow } from "../github/actions.ts";
import { advanceBranch, compare, readFirstParent, readHead } from "../github/branches.ts";
import { readTree } from "../github/git.ts";
import { mergePull, type Pull, readPull } from "../github/pulls.ts";
import { seekApproval } from "./approvals.ts";
import { checkBranches, inspect } from "./inspect.ts";
import { reserveVersionAt } from "./manifest.ts";
import { commitProposal } from "./publish.ts";
import {
  confirmWrite,
  connect,
  type Look,
  move,
  type Remote,
  type Wait,
  type Work,
} from "./step.ts";

export type Sight = { remote: Remote; pull: Pull };

/** Whatever becomes of the proposal, every version that came of its pull request stays behind the gate. */
export async function reserveVersionsOf(look: Look, { remote, pull }: Sight): Promise<void> {
  if (pull.head.sha !== look.row.facts.head) await reserveVersionAt(look, remote, pull.head.sha);
  if (pull.merged && pull.merge_commit_sha)
    await reserveVersionAt(look, remote, pull.merge_commit_sha);
}

function reviewAgain(facts: Move["facts"], voids: string, news: Move["news"]): Move {
  const forgotten = { review: undefined, reviewedHead: undefined, approvedBy: undefined };
  return { step: "test", status: "open", facts: { ...facts, ...forgotten }, voids, news };
}

function noticePush({ row: { facts } }: Look, head: string): Move {
  const text = facts.ownCommits?.includes(head)
    ? `The plugin changed on ${facts.base}, so Rove brought the pull request up to date. That needs a new review.`
    : `The pull request has a new commit, ${shortCommit(head)}, which needs a review of its own.`;
  const news = { change: "found a new commit in the proposal", text };
  return reviewAgain({ head }, "the pull request has a new commit", news);
}

/** GitHub points open pull requests at a renamed branch by itself. */
function noticeNewBase(base: string): Move {
  const text = `The pull request now goes into the default branch ${base}. That needs a new review.`;
  const news = { change: "found a new default branch for the proposal", text };
  return reviewAgain({ base }, "the pull request goes into another branch", news);
}

/** It was pushed to and merged between two looks, as “Update branch” and then “Merge” do. */
async function inspectMerged(look: Look, { remote, pull }: Sight): Promise<Wait | undefined> {
  const { github, repo } = remote;
  const [head, merge] = [pull.head.sha, pull.merge_commit_sha];
  if (!merge) return { on: "github" };
  // The branch as it was before the merge. A fast-forward leaves no commit that tells.
  const before = merge === head ? undefined : await readFirstParent(github, repo, merge);
  const comparison = await compare(github, repo, before ?? pull.base.sha, head);
  return move(look, { facts: { review: await inspect(look, remote, pull, comparison) } });
}

/** A merge that starts no run is never released, and its version is used up. */
async function whyNotMerge(remote: Remote): Promise<string | undefined> {
  const lack = await whyNoWorkflow(remote.github, remote);
  return lack && `${lack} Mend that before the merge, or this version cannot be released.`;
}

async function differInManifest(
  { github, repo }: Remote,
  one: string,
  other: string,
): Promise<boolean> {
  const hashAt = async (commit: string): Promise<string | undefined> =>
    (await readTree(github, repo, commit, { recursive: false })).find(
      ({ path }) => path === MANIFEST_FILE,
    )?.sha;
  return one !== other && (await hashAt(one)) !== (await hashAt(other));
}

/**
 * Another proposal, say, was merged first. Merging this one now would conflict, or give bytes that
 * nobody reviewed. Rove never rewrites what a person has pushed or supplied.
 */
async function catchUp(
  look: Look,
  { remote, pull }: Sight,
  baseHead: string,
): Promise<Wait | undefined> {
  const { draft, facts } = look.row;
  const [branch, head] = [pull.base.ref, pull.head.sha];
  // A pull request's head lags behind its branch, even after Rove's own push.
  const tip = await readHead(remote.github, remote.repo, branchOf(look.row));
  if (tip !== head) return { on: "github" };
  if (draft.pluginPackage || !facts.ownCommits?.includes(head))
    throw new FailedCheck(
      "base",
      `${MANIFEST_FILE} has changed on ${branch}. Merge ${branch} into the pull request, with a version higher than the one there.`,
    );
  const commit = await commitProposal(look, remote, { branch, commit: baseHead }, head);
  const hasMoved = await advanceBranch(remote.github, remote.repo, branchOf(look.row), commit);
  return hasMoved ? undefined : { on: "github" };
}

/** Deals with whatever has happened on GitHub. `next` gets a pull request whose head has passed the checks. */
export function watching(next: (look: Look, sight: Sight) => Promise<Wait | undefined>): Work {
  return async (look) => {
    const { repo, facts, status } = look.row;
    const remote = await connect(look);
    // Read first, so that it cannot hold the merge of a pull request that then looks open.
    const baseHead = await readHead(remote.github, repo, facts.base ?? "");
    const pull = await readPull(remote.github, repo, facts.pull?.number ?? 0);
    const [sight, head] = [{ remote, pull }, pull.head.sha];
    await reserveVersionsOf(look, sight);
    await noteLook(look.db, look.row);

    if (pull.state === "closed" && !pull.merged) {
      const text = "The pull request was closed on GitHub, which ends the proposal.";
      const news = { change: "saw the pull request closed for the proposal", text };
      return move(look, { status: "closed", voids: "the pull request was closed", news });
    }
    if (head !== facts.head) return move(look, noticePush(look, head));
    const { ref: base, repo: into } = pull.base;
    if (base !== facts.base && base === into.default_branch) return move(look, noticeNewBase(base));
    if (status === "blocked") return { on: pull.merged ? "person" : "github" };
    checkBranches(look.row, pull);
    if (pull.merged && !facts.review) return inspectMerged(look, sight);
    if (pull.merged || (facts.review && baseHead === facts.baseHead)) return next(look, sight);

    if (!baseHead)
      throw new FailedCheck("branches", `${repo} no longer has the branch ${facts.base}.`);
    const comparison = await compare(remote.github, repo, baseHead, head);
    if (await differInManifest(remote, comparison.mergeBase, baseHead))
      return catchUp(look, sight, baseHead);
    const review = facts.review ?? (await inspect(look, remote, pull, comparison));
    return move(look, { facts: { review, baseHead } });
  };
}

export const review: Work = watching(async (look, { remote, pull }) => {
  if (!look.row.facts.approvedBy) {
    const standing = await seekApproval(look);
    return standing ? { on: "github", standing } : undefined;
  }
  const reviewedHead = pull.head.sha;
  const merger = remote.merge ? "Rove will merge" : "A person can now merge";
  const next = (await whyNotMerge(remote)) ?? `${merger} pull request #${pull.number} on GitHub.`;
  const text = `Commit ${shortCommit(reviewedHead)} passed review.`;
  return move(look, {
    step: "merge",
    facts: { reviewedHead, approvedBy: undefined },
    news: {
      change: "finished the review of the proposal",
      text: pull.merged ? text : `${text} ${next}`,
    },
  });
});

export const merge: Work = watching(async (look, { remote, pull }) => {
  const { number, merged, merge_commit_sha: mergeCommit } = pull;
  if (merged && mergeCommit) {
    const text = `Merged as ${shortCommit(mergeCommit)}. Rove is watching for its release.`;
    const news = { change: "saw the merge of the proposal", text };
    return move(look, { step: "release", facts: { mergeCommit }, news });
  }
  const lack = !merged && (await whyNotMerge(remote));
  if (lack) return { on: "github", standing: `Waiting for the release workflow. ${lack}` };
  if (merged || !remote.merge)
    return {
      on: "github",
      standing: `Waiting for a person to merge pull request #${number} on GitHub.`,
    };
  await confirmWrite(look);
  const obstacle = await mergePull(
    remote.github,
    remote.repo,
    pull,
    look.row.facts.reviewedHead ?? "",
  );
  return obstacle ? { on: "github", standing: `${obstacle} Rove will try again.` } : undefined;
});
