import { cp, mkdtemp, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cleanups, DIST } from "../support/rove.ts";
import { expectCleanRun } from "./rig/expect.ts";
import { FAULTS } from "./rig/faults.ts";
import { runFaults } from "./rig/run.ts";

/** It only bounds a failure: a run that stalls ends sooner, and says what is stuck. */
const LIMIT_MS = 900_000;

/** A copy of this build in which a retry runs a call that is already claimed. */
async function buildIgnoringClaims(): Promise<string> {
  const root = await mkdtemp(join(tmpdir(), "rove-planted-"));
  cleanups.push(() => rm(root, { recursive: true }));
  const dist = join(root, "dist");
  await cp(DIST, dist, { recursive: true });
  await cp(join(DIST, "../package.json"), join(root, "package.json"));
  await symlink(join(DIST, "../node_modules"), join(root, "node_modules"));
  const file = join(dist, "activities/tools/run.js");
  let source = await readFile(file, "utf8");
  for (const [right, wrong] of [
    ["job = call.running", "job = false"],
    ["!claim.claimed ||", "(!claim.claimed && !call.running) ||"],
  ]) {
    expect(source).toContain(right);
    source = source.replace(right, wrong);
  }
  await writeFile(file, source);
  return dist;
}

test("the guarantees hold under one fault of each kind", { timeout: LIMIT_MS }, () =>
  expectCleanRun({ seed: 1, turns: 100, faults: Object.keys(FAULTS).length, conversations: 12 }),
);

test("the checker notices a build that ignores claims", { timeout: LIMIT_MS }, async () => {
  const { violations } = await runFaults({
    ...{ seed: 1, turns: 1, faults: 1, conversations: 1, isPlain: true },
    kinds: ["worker killed during a command"],
    dist: await buildIgnoringClaims(),
  });
  expect(violations).toContainEqual(expect.stringMatching(/^nothing runs twice: \w+ ran 2 times$/));
});
