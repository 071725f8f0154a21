import { MANIFEST_FILE } from "../../core/plugins/manifest.ts";
import { branchOf, skillPathOf } from "../../core/proposals.ts";
import { describePull, titleOf } from "../../core/proposals-package.ts";
import { reserveVersion } from "../../db/proposals/gate.ts";
import { whyNoWorkflow } from "../github/actions.ts";
import { commitFiles, ensureBranch, openDefaultBranch } from "../github/branches.ts";
import { findPull, openPull } from "../github/pulls.ts";
import { seekApproval } from "./approvals.ts";
import { buildManifest } from "./manifest.ts";
import {
  confirmWrite,
  connect,
  type Look,
  move,
  type Remote,
  requireConnection,
  type Wait,
} from "./step.ts";

/**
 * Commits the two files on top of `base`, and records the commit and its version before any branch
 * can show them. With `head`, it is a merge of `base` into that commit.
 */
export async function commitProposal(
  look: Look,
  remote: Remote,
  base: { branch: string; commit: string },
  head?: string,
): Promise<string> {
  const { draft, repo, facts } = look.row;
  const { manifest, text } = await buildManifest(look, remote, base.commit, { mayRaise: !!head });
  await confirmWrite(look);
  const commit = await commitFiles(remote.github, repo, {
    base: base.commit,
    parents: head ? [head, base.commit] : [base.commit],
    message: head ? `Catch up with ${base.branch}` : titleOf(draft),
    files: { [skillPathOf(draft)]: draft.skillContent, [MANIFEST_FILE]: text },
  });
  await reserveVersion(look.db, look.row, manifest);
  const ownCommits = [...(facts.ownCommits ?? []), commit];
  await move(look, { facts: { base: base.branch, ownCommits } });
  return commit;
}

export async function publish(look: Look): Promise<Wait | undefined> {
  const { repo, draft, facts } = look.row;
  if (!facts.approvedBy) {
    await requireConnection(look);
    const standing = await seekApproval(look);
    return standing ? { on: "person", standing } : undefined;
  }
  const remote = await connect(look);
  const { github } = remote;
  const { base, ownCommits: [commit] = [] } = facts;
  await confirmWrite(look);
  if (!base || !commit)
    return void (await commitProposal(look, remote, await openDefaultBranch(github, repo)));

  // The pull request comes first: once it is closed or merged, its branch may be gone for good reason.
  const branch = branchOf(look.row);
  let pull = await findPull(github, repo, branch);
  if (!pull) {
    await confirmWrite(look);
    await ensureBranch(github, repo, branch, commit);
    // It may have been renamed since the commit was made.
    const into = await openDefaultBranch(github, repo);
    await confirmWrite(look);
    pull = await openPull(github, repo, {
      branch,
      base: into.branch,
      title: titleOf(draft),
      body: describePull(draft),
    });
  }
  const lack = await whyNoWorkflow(github, remote);
  const text = `Published as pull request #${pull.number} in ${repo}.`;
  return move(look, {
    step: "test",
    facts: { pull, head: commit, approvedBy: undefined },
    news: {
      change: "published the proposal",
      text: lack ? `${text} ${lack} It is needed before the merge.` : text,
    },
  });
}
