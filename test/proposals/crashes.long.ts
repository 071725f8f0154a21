import { expect, test } from "vitest";
import { type Operation, startGitHub } from "../support/github.ts";
import { startRove } from "../support/rove.ts";
import { connectTemporal, decoded } from "../support/temporal.ts";
import { withProposals } from "./support.ts";

const github = await startGitHub();
const rove = await startRove({ env: github.env });
const { setUp, propose, skills } = withProposals(rove, github);

async function restart() {
  await rove.kill();
  await rove.start();
}

/** Kills Rove once GitHub has acted on each of these requests in turn, and before Rove has heard. */
async function killAt(operations: Operation[], begin: () => Promise<unknown>) {
  let next = begin;
  for (const operation of operations) {
    const held = github.hold(operation, { after: true });
    await next();
    await held.reached;
    await rove.kill();
    held.drop();
    next = () => rove.start();
  }
  await next();
}

test("killed at every step, a proposal opens one pull request, merges once and tells each step once", async () => {
  const repo = await setUp({ merge: true });
  const proposal = await propose(repo);
  await proposal.waiting("publish");
  await restart();
  await killAt(
    ["git/create-commit", "git/create-ref", "pulls/create", "repos/compare-commits"],
    () => proposal.approve("publish"),
  );
  await killAt(["graphql", "pulls/merge"], () => proposal.approve("review"));
  await proposal.until({ step: "release" });
  await killAt(["storage"], async () => {
    proposal.release();
    await proposal.webhook();
  });
  await proposal.waiting("activate");
  await killAt(["storage"], () => proposal.approve("activate"));
  const { timeline } = await proposal.until({ status: "activated" });

  expect(await skills()).toEqual([repo.skill]);
  expect(repo.pulls).toHaveLength(1);
  expect(repo.branches()).toEqual(["main", proposal.branch]);
  const sent = (operation: Operation) =>
    github.requests.filter((each) => each.operation === operation && each.repo);
  expect([
    sent("pulls/merge").length,
    repo.git.between(repo.pull(1).baseSha, repo.pull(1).headSha).length,
  ]).toEqual([1, 1]);
  const notices = (await proposal.chat.eventsOf("notice.added")).map(({ text }) => text);
  expect([notices.length, new Set(notices).size, timeline.length]).toEqual([8, 8, 12]);
  expect(await rove.sql("select from approvals")).toHaveLength(3);
}, 600_000);

test("a proposal whose workflow is lost carries on from its row", async () => {
  const proposal = await propose(await setUp());
  await proposal.toMerge();
  const workflow = (await connectTemporal()).workflow.getHandle(`proposal-${proposal.id}`);
  const history = decoded(await workflow.fetchHistory());
  expect(history).toContain("reviewProposal");
  expect(history).not.toMatch(/acme|disk/);
  await workflow.terminate();
  proposal.release(github.repos.get((await proposal.read()).repo).merge(1));
  await rove.sql("update proposals set due_at = now() where id = $1", [proposal.id]);
  await restart();
  await proposal.activate();
}, 120_000);
