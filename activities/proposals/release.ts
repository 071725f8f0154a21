import { MANIFEST_FILE } from "../../core/plugins/manifest.ts";
import { type Evidence, FailedCheck, type Release } from "../../core/plugins/release.ts";
import { meaningOf } from "../../core/plugins/review.ts";
import { shortCommit, skillPathOf } from "../../core/proposals.ts";
import { tagOf } from "../../core/proposals-package.ts";
import type { Verified } from "../../db/proposals/tables.ts";
import { findNewestRun, findWorkflow, whyUntrusted, whyUnusable } from "../github/actions.ts";
import { readFile, sha256 } from "../github/git.ts";
import { readPull } from "../github/pulls.ts";
import { fetchRelease } from "../plugins/release.ts";
import { checkBranches } from "./inspect.ts";
import { attest, block, connect, type Look, move, type Remote, type Wait } from "./step.ts";

/** How long evidence may be absent before that blocks. A run that has begun is awaited however long it takes. */
const PATIENCE_MS = 3_600_000;

export class Unfinished extends FailedCheck {}

export function awaitRelease({ message }: FailedCheck): Wait {
  const standing = `Waiting for the release. ${message.replace(/(?<=\.) .*/, "")}`;
  return { on: "github", standing };
}

function isAbsent({ check, message }: FailedCheck): boolean {
  return (
    check === "release" ||
    (check === "asset" && /no asset|not finished/.test(message)) ||
    check === "run-exists"
  );
}

async function checkRun(remote: Remote, commit: string, evidence: Evidence[]): Promise<string> {
  const { github, repo, workflowPath } = remote;
  const workflow = await findWorkflow(github, remote);
  attest(
    evidence,
    "workflow",
    whyUnusable(workflow, remote),
    `The workflow ${workflowPath} is active.`,
  );
  const run = workflow && (await findNewestRun(github, repo, workflow.id, commit));
  if (!workflow || !run)
    throw new FailedCheck(
      "run-exists",
      `${workflowPath} has not run for commit ${shortCommit(commit)}.`,
    );
  const found = `Its newest run is for that commit, in ${repo}, started by ${run.event}.`;
  attest(
    evidence,
    "run-origin",
    whyUntrusted(run, { ...remote, workflowId: workflow.id, commit }),
    found,
  );
  if (run.status !== "completed")
    throw new Unfinished("run-result", "The release workflow's run has not finished.");
  const failure =
    run.conclusion !== "success" && `The release workflow's newest run ended as ${run.conclusion}.`;
  attest(evidence, "run-result", failure, "That run succeeded.");
  return run.html_url;
}

/** Every check between the review and the release, made afresh. Those that pass are added to `evidence`. */
export async function gatherEvidence(
  look: Look,
  evidence: Evidence[],
): Promise<{ release: Release; verified: Verified }> {
  const { repo, draft, facts } = look.row;
  const { review, reviewedHead, mergeCommit: commit } = facts;
  if (!review || !commit || !facts.pull) throw new Error("The proposal has not been merged");
  const remote = await connect(look);
  const { github, token } = remote;

  const pull = await readPull(github, repo, facts.pull.number);
  checkBranches(look.row, pull);
  const isReviewed =
    pull.merged && pull.head.sha === reviewedHead && pull.merge_commit_sha === commit;
  const merge = `the reviewed commit, ${shortCommit(review.commit)}, was merged as ${shortCommit(commit)}.`;
  attest(
    evidence,
    "reviewed-head",
    !isReviewed && `GitHub no longer says that ${merge}`,
    `GitHub says that ${merge}`,
  );

  const reviewed = { [skillPathOf(draft)]: review.skillDigest, [MANIFEST_FILE]: review.digest };
  for (const [path, digest] of Object.entries(reviewed)) {
    const file = await readFile(github, repo, commit, path);
    if (!file || sha256(file) !== digest)
      throw new FailedCheck(
        "merged-files",
        `${path} in the merge commit is not what was reviewed.`,
      );
  }
  evidence.push({
    check: "merged-files",
    found: "Both files in the merge commit are the reviewed bytes.",
  });

  const runUrl = await checkRun(remote, commit, evidence);
  const tag = tagOf(review.version);
  const release = await fetchRelease(look, { repo, tag, format: "rove", token });
  // The review has already listed the manifest's check.
  evidence.push(...release.checks.filter(({ check }) => check !== "manifest"));
  const elsewhere = `The tag ${tag} names ${shortCommit(release.commit)}, and not the merge commit.`;
  attest(
    evidence,
    "tag-commit",
    release.commit !== commit && elsewhere,
    `The tag ${tag} names the merge commit.`,
  );
  const { digest, assetId, manifest } = release;
  attest(
    evidence,
    "reviewed-bytes",
    digest !== review.digest && "The asset is not what was reviewed.",
    "The asset is the reviewed bytes.",
  );
  const permissions = manifest.capabilities.map((each) => `${each}: ${meaningOf(manifest, each)}`);
  return { release, verified: { digest, assetId, commit, permissions, runUrl } };
}

export async function verify(look: Look): Promise<Wait | undefined> {
  const { now, movedAt, facts } = look.row;
  const evidence: Evidence[] = [];
  try {
    const { verified } = await gatherEvidence(look, evidence);
    const text = `Version ${facts.review?.version} is released, and has passed every check.`;
    const news = { change: "verified the release of the proposal", text };
    return await move(look, { step: "activate", facts: { verified, evidence }, news });
  } catch (error) {
    if (!(error instanceof FailedCheck)) throw error;
    const isEarly = isAbsent(error) && now.getTime() - movedAt.getTime() < PATIENCE_MS;
    if (!(error instanceof Unfinished) && !isEarly) return block(look, error, { evidence });
    return awaitRelease(error);
  }
}
