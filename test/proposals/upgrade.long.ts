import { cp, mkdtemp, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { caseOf, obeying } from "../cases/support.ts";
import { startGitHub } from "../support/github.ts";
import { cleanups, DIST, startRove } from "../support/rove.ts";
import { connectTemporal } from "../support/temporal.ts";
import { draftOf, withProposals } from "./support.ts";

const github = await startGitHub();
const rove = await startRove({ env: github.env });
const { setUp, propose, skills } = withProposals(rove, github);

/** A copy of this build in which, as before there were test cases, the review follows straight on publishing. */
async function buildWithoutTestStep(): Promise<string> {
  const root = await mkdtemp(join(tmpdir(), "rove-earlier-"));
  cleanups.push(() => rm(root, { recursive: true }));
  const dist = join(root, "dist");
  await cp(DIST, dist, { recursive: true });
  await symlink(join(DIST, "../node_modules"), join(root, "node_modules"));
  for (const [file, now, then] of [
    ["workflows/proposal.js", 'patched("test-cases")', "false"],
    ["activities/proposals/publish.js", 'step: "test"', 'step: "review"'],
  ]) {
    const source = await readFile(join(dist, file), "utf8");
    expect(source).toContain(now);
    await writeFile(join(dist, file), source.replace(now, then));
  }
  await execa(process.execPath, [join(dist, "temporal/bundle.js")]);
  return dist;
}

test("proposals that waited at each step before there were test cases finish in the same workflow runs", async () => {
  const earlier = await buildWithoutTestStep();
  await rove.stop();
  await rove.start({}, earlier);
  const repo = await setUp();
  const begin = (step: string) => propose(repo, draftOf(`at-${step}`));
  const activate = await begin("activate");
  await activate.toMerge();
  await activate.fromMerge();
  await activate.waiting("activate");
  const release = await begin("release");
  await release.toMerge();
  repo.merge(release.pull().number);
  await release.webhook();
  await release.until({ step: "release" });
  const merge = await begin("merge");
  await merge.toMerge();
  const review = await begin("review");
  await review.approve("publish");
  await review.waiting("review");
  const publish = await begin("publish");
  await publish.waiting("publish");

  const temporal = await connectTemporal();
  const all = [activate, release, merge, review, publish];
  const runs = await Promise.all(
    all.map(({ id }) => temporal.workflow.getHandle(`proposal-${id}`).describe()),
  );
  await rove.stop();
  await rove.start();
  await rove.api.call("saveCase", { body: caseOf() });
  rove.model.fallback = obeying("at-review");

  await activate.activate();
  release.release();
  await release.webhook();
  await release.activate();
  await review.approve("review");
  await review.until({ step: "merge" });
  await merge.fromMerge();
  await merge.activate();
  // That merge had Rove bring this one up to date, and a new head faces the cases.
  expect((await review.approve("review")).input.testCases).toHaveLength(1);
  await review.until({ step: "merge" });
  await review.fromMerge();
  await review.activate();
  await publish.toMerge();
  await publish.fromMerge();
  expect((await publish.activate()).trial.cases).toHaveLength(1);

  expect(await skills()).toHaveLength(5);
  for (const { workflowId, runId } of runs)
    await temporal.workflow.getHandle(workflowId, runId, { followRuns: false }).result();
}, 300_000);
