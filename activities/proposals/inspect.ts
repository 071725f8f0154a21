/** The checks that come before a review. */
import { compareManifests, type Difference, diffLines } from "../../core/plugins/difference.ts";
import { MANIFEST_FILE, type Manifest } from "../../core/plugins/manifest.ts";
import { type Evidence, FailedCheck } from "../../core/plugins/release.ts";
import { branchOf, type Change, skillPathOf } from "../../core/proposals.ts";
import { holdsSkill } from "../../core/proposals-package.ts";
import { excerpt, oneLine, overLimit, storable } from "../../core/text.ts";
import type { ProposalRow } from "../../db/proposals/read.ts";
import type { Review } from "../../db/proposals/tables.ts";
import type { Comparison } from "../github/branches.ts";
import { readFile, sha256 } from "../github/git.ts";
import type { Pull } from "../github/pulls.ts";
import { refuseSecrets } from "./approvals.ts";
import { readManifest, requireValid, whyNotHigher, whyTaken } from "./manifest.ts";
import { attest, type Look, type Remote } from "./step.ts";

const MAX_DIFF_LENGTH = 1_000_000;

/** Made at every look, because a pull request can be pointed elsewhere without a push. */
export function checkBranches(row: ProposalRow, { base, head, merged }: Pull): Evidence[] {
  const evidence = [
    { check: "repository", found: `The settings name its repository, ${row.repo}.` },
  ];
  const isAt = (side: Pull["head"] | Pull["base"], branch: string | undefined): boolean =>
    side.repo?.full_name.toLowerCase() === row.repo && side.ref === branch;
  const route = `from its own branch into ${row.facts.base}, both in ${row.repo}`;
  // The default branch may have been renamed since the merge.
  const isInto = isAt(base, row.facts.base) || (merged && isAt(base, base.repo.default_branch));
  const isRight = isAt(head, branchOf(row)) && isInto;
  attest(
    evidence,
    "branches",
    !isRight && `The pull request no longer goes ${route}.`,
    `The pull request goes ${route}.`,
  );
  return evidence;
}

function whyOtherPaths({ files }: Comparison, paths: string[]): string | undefined {
  const stray = files.find(
    ({ filename, status }) => !paths.includes(filename) || !["added", "modified"].includes(status),
  );
  return (
    stray &&
    `The pull request may only add or modify ${paths.join(" and ")}, but ${excerpt(stray.filename, 200)} is ${stray.status}.`
  );
}

/** The manifest is shown part by part, because its JSON has each skill on one line. */
export function toChange({ part, name, change, diff }: Difference): Change {
  const words = [part === "about" ? "details" : part, oneLine(name), change];
  return { name: `${MANIFEST_FILE}: ${words.filter(Boolean).join(" ")}`, diff };
}

export function isTooLong(changes: Change[]): boolean {
  return changes.reduce((sum, { diff }) => sum + diff.length, 0) > MAX_DIFF_LENGTH;
}

function describeChanges(skill: Change, before: Manifest | undefined, after: Manifest): Change[] {
  const parts = compareManifests(before, after)
    .filter(({ part, diff }) => part !== "skill" || diff !== skill.diff)
    .map(toChange);
  return skill.diff ? [skill, ...parts] : parts;
}

export async function inspect(
  look: Look,
  remote: Remote,
  pull: Pull,
  comparison: Comparison,
): Promise<Review> {
  const { github, repo } = remote;
  const { skillName } = look.row.draft;
  const [commit, path] = [pull.head.sha, skillPathOf(look.row.draft)];
  const evidence = checkBranches(look.row, pull);
  const paths = [path, MANIFEST_FILE];
  attest(
    evidence,
    "paths",
    whyOtherPaths(comparison, paths),
    `Nothing changes but ${paths.join(" and ")}.`,
  );

  const file = await readFile(github, repo, commit, MANIFEST_FILE);
  if (!file) throw new FailedCheck("manifest", `The pull request has no ${MANIFEST_FILE}.`);
  const manifest = await requireValid(look, `The pull request's ${MANIFEST_FILE}`, file);
  const { id: pluginId, version } = manifest;
  evidence.push({ check: "manifest", found: `The manifest of ${pluginId} ${version} is valid.` });

  const skillFile = (await readFile(github, repo, commit, path)) ?? "";
  const skillContent = skillFile.toString();
  const differs = !holdsSkill(manifest, { skillName, skillContent });
  attest(
    evidence,
    "skill",
    differs &&
      `The skill ${skillName} in ${MANIFEST_FILE} is not the text of ${path}. Change both together.`,
    `The manifest's skill ${skillName} is the text of ${path}.`,
  );

  const before = await readManifest(look, remote, comparison.mergeBase);
  // Once it is merged, the tag may be its own. The release's checks see to that.
  const taken = pull.merged
    ? whyNotHigher(before, version)
    : await whyTaken(remote, before, version);
  attest(evidence, "version", taken, `Version ${version} is new.`);

  const earlier = (await readFile(github, repo, comparison.mergeBase, path)) ?? "";
  const skill = { name: path, diff: diffLines(storable(earlier.toString()), skillContent) };
  const changes = describeChanges(skill, before, manifest);
  if (isTooLong(changes))
    throw new FailedCheck("diff", overLimit("The diff", MAX_DIFF_LENGTH, "characters"));
  await refuseSecrets(look, { changes });
  const digests = { digest: sha256(file), skillDigest: sha256(skillFile) };
  return { commit, pluginId, version, ...digests, changes, evidence };
}
