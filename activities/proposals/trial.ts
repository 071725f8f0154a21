/** The step before the review: the saved test cases, run with the present and the proposed skills. */
import { describeCounts, whyStopped } from "../../core/cases.ts";
import { maskWith } from "../../core/masking.ts";
import type { Manifest } from "../../core/plugins/manifest.ts";
import { FailedCheck } from "../../core/plugins/release.ts";
import { CASES_CHECK, shortCommit } from "../../core/proposals.ts";
import { markdownIn, withCounts } from "../../core/proposals-package.ts";
import { plural } from "../../core/text.ts";
import { beginTrial, listResults, type Result } from "../../db/cases/results.ts";
import { lockUnchanged, type Move, writeMove } from "../../db/proposals/move.ts";
import { readSecrets } from "../../db/secrets.ts";
import { runNextCase } from "../cases/next.ts";
import { openSides } from "../cases/sides.ts";
import { sha256 } from "../github/git.ts";
import { describePullAs } from "../github/pulls.ts";
import { readManifest } from "./manifest.ts";
import { type Sight, watching } from "./review.ts";
import { confirmWrite, type Look, move, type Work } from "./step.ts";

async function readHeadManifest(look: Look, { remote, pull }: Sight): Promise<Manifest> {
  const manifest = await readManifest(look, remote, pull.head.sha);
  if (!manifest) throw new Error("The head has not been inspected");
  return manifest;
}

function describeRunning(count: number, commit: string): string {
  return `Running ${plural(count, "test case")} on commit ${shortCommit(commit)}, with the present and the proposed skills.`;
}

/** Fixes which cases this head must face. With none, the review comes at once. */
async function begin(look: Look, sight: Sight): Promise<undefined> {
  const commit = sight.pull.head.sha;
  const manifest = await readHeadManifest(look, sight);
  const skillDigest = sha256(markdownIn(manifest, look.row.draft.skillName) ?? "");
  const manifestDigest = sha256(JSON.stringify({ ...manifest, version: "" }));
  await lockUnchanged(look.db, look.row, async (tx, row) => {
    const count = await beginTrial(tx, row.id, manifestDigest === row.facts.trial?.manifestDigest);
    const text = describeRunning(count, commit);
    const running: Move = {
      facts: { trial: { commit, skillDigest, manifestDigest } },
      news: { change: "began the test cases of the proposal", text },
    };
    await writeMove(tx, row, count > 0 ? running : { step: "review", facts: { trial: undefined } });
  });
}

function describeFaults(unjudged: Result[]): string {
  const [cause] = unjudged.flatMap(({ runs }) => runs.proposed?.fault ?? runs.present?.fault ?? []);
  return `${whyStopped(unjudged)} ${cause} Retry runs again only what has no result, or an admin can override.`;
}

/** Writing the same counts again changes nothing, so they are there once however often this is tried. */
async function tellGitHub(look: Look, { remote, pull }: Sight, counts: string): Promise<void> {
  const body = withCounts(pull.body ?? "", `${counts}, at commit ${shortCommit(pull.head.sha)}.`);
  if (body === pull.body) return;
  await confirmWrite(look);
  await describePullAs(remote.github, remote.repo, pull.number, body);
}

export const test: Work = watching(async (look, sight) => {
  const { id, repo, asker, facts } = look.row;
  const { trial } = facts;
  if (trial?.commit !== sight.pull.head.sha) return begin(look, sight);

  const results = await listResults(look.db, id);
  if (results.some(({ verdict }) => verdict === null)) {
    const sides = await openSides(look, repo, await readHeadManifest(look, sight));
    await runNextCase(look, id, asker, sides);
    return { on: "nothing", standing: describeRunning(results.length, trial.commit) };
  }
  const unjudged = results.filter(({ verdict }) => verdict === "not judged");
  if (unjudged.length > 0 && !trial.override)
    throw new FailedCheck(CASES_CHECK, describeFaults(unjudged));

  const counts = describeCounts(results);
  await tellGitHub(look, sight, counts);
  // An approval may hold no secret, and one may have been saved since a case was named.
  const mask = maskWith(await readSecrets(look.db, look.keys));
  const outcome = results.map(({ caseId, runs, name, ...rest }) => ({
    name: mask(name),
    ...rest,
  }));
  const isStopped = whyStopped(results) && !trial.override;
  return move(look, {
    step: "review",
    facts: { trial: { ...trial, outcome } },
    news: {
      change: "finished the test cases of the proposal",
      text: `Ran ${counts}.${isStopped ? " It cannot be activated unless a push mends that or an admin overrides it." : ""}`,
    },
  });
});
