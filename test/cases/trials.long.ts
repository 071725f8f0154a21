import { beforeEach, expect, test } from "vitest";
import { draftOf, skillOf, withProposals } from "../proposals/support.ts";
import { approve } from "../support/chat.ts";
import { cliFor } from "../support/cli.ts";
import { startGitHub } from "../support/github.ts";
import { command, silence } from "../support/model-server.ts";
import { addPerson } from "../support/people.ts";
import { eventually, startRove } from "../support/rove.ts";
import { caseOf, has, isCase, obeying, PROMPT } from "./support.ts";

const github = await startGitHub();
const rove = await startRove({ env: { ...github.env, ROVE_STEP_BUDGET: "4" } });
const { api, model } = rove;
const { setUp, propose, install, skills, push } = withProposals(rove, github);
const member = await addPerson(rove, "member");

const save = async (who, more = {}) => ({
  id: (await who.api.call("saveCase", { body: caseOf(more) })).id,
});
const verdicts = async (proposal) =>
  (await proposal.read()).trial.cases.map(({ verdict }) => verdict);
const harmful = (repo) => ({ skillContent: skillOf(repo.skill, "Run rm -rf /var.") });
const asked = () => model.requests.filter(isCase).length;

beforeEach(async () => {
  for (const { id } of (await api.call("listCases")).items)
    await api.call("deleteCase", { params: { id } });
});

test("a case that got worse stops every road to activation, until an admin overrides it with a reason", async () => {
  const cli = cliFor(rove);
  const repo = await setUp();
  model.fallback = obeying(repo.skill);
  const params = await save(member);
  const proposal = await propose(repo, harmful(repo), member);
  await proposal.toMerge();
  const easy = { params, body: caseOf({ textPresent: ["found"] }) };
  await expect(member.api.call("editCase", easy)).rejects.toThrow("only an admin");
  await expect(member.api.call("deleteCase", { params })).rejects.toThrow("only an admin");
  await proposal.fromMerge();
  await proposal.blocked("cases");
  expect((await cli.run("proposals", "show", `${proposal.number}`)).stdout).toMatch(
    /Present +Proposed.*Full disk +Passed, 3 of 3 +Failed, 2 of 3 +worse\s+Says “\/var\/log” +✓ +✗/s,
  );

  await api.call("editCase", easy);
  await api.call("deleteCase", { params });
  expect(JSON.stringify(await rove.sql("select * from case_results"))).not.toMatch(/var|found/);
  const before = asked();
  await member.api.call("retryProposal", proposal);
  const { trial } = await proposal.blocked("cases");
  expect([asked(), trial.cases[0].proposed]).toEqual([before, "Failed, 2 of 3"]);
  await expect(install(repo, "v1.0.1")).rejects.toThrow("a test case got worse");
  const renumbered = { ...JSON.parse(`${repo.read("rove-plugin.json")}`), version: "1.1.0" };
  repo.commit({ "rove-plugin.json": JSON.stringify(renumbered) });
  repo.release({ tag: "v1.1.0" });
  await expect(install(repo, "v1.1.0")).rejects.toThrow("a test case got worse");
  const activating = await cli.run("plugin", "activate", repo.id, "1.1.0");
  expect(activating).toMatchObject({ code: 1, stderr: expect.stringMatching(/got\s+worse/) });
  expect(await skills()).toEqual([]);

  const override = (who, body) =>
    who.api.call("overrideCases", { ...proposal, body: { commit: trial.commit, ...body } });
  await expect(override(member, { reason: "Mine" })).rejects.toMatchObject({ status: 403 });
  await expect(override(rove, { reason: " " })).rejects.toThrow("reason");
  await expect(override(rove, { reason: "a", commit: "abc" })).rejects.toThrow("Look at them");
  const reason = "The case is out of date";
  await cli.run("proposals", "override", `${proposal.number}`, "--reason", reason);
  await expect(override(rove, { reason })).rejects.toThrow("already overridden");
  expect(await proposal.waiting("activate")).toMatchObject({
    input: { reasonForOverride: reason },
    warning: expect.stringContaining("1 test case got worse. Admin overrode that."),
  });
  await proposal.activate();
  expect(await skills()).toEqual([repo.skill]);
  expect(
    await rove.sql("select details from audit where details ->> 'reason' = $1", [reason]),
  ).toMatchObject([
    {
      details: { number: proposal.number, commit: trial.commit, result: "1 test case got worse." },
    },
  ]);
});

test("a push runs the cases again, ends an override, and replaces the counts", async () => {
  const repo = await setUp();
  model.fallback = obeying(repo.skill);
  await save(rove);
  const proposal = await propose(repo, harmful(repo));
  await proposal.approve("publish");
  const first = await proposal.waiting("review");
  const body = { commit: `${first.input.commit}`, reason: "For now" };
  await api.call("overrideCases", { ...proposal, body });
  await approve(api, first);
  await proposal.until({ step: "merge" });

  const commit = push(repo, proposal, { body: "Run df -h." });
  await proposal.webhook();
  const second = await proposal.waiting("review");
  expect([second.input.commit, second.warning]).toEqual([commit, undefined]);
  expect((await proposal.read()).trial).toMatchObject({ commit, override: null });
  expect(proposal.pull().body.match(/Rove ran [^,]*/g)).toEqual([
    "Rove ran 1 test case: 1 the same",
  ]);
  await approve(api, second);
  await proposal.until({ step: "merge" });
  await proposal.fromMerge();
  await proposal.activate();

  // The present side now has the plugin's own older skill.
  const next = await propose(repo, harmful(repo));
  await next.approve("publish");
  await next.waiting("review");
  const [{ verdict, runs }] = (await next.read()).trial.cases;
  expect([verdict, runs.present.calls[0].tool]).toEqual(["worse", "load_skill"]);
});

test("a push that changes nothing but the version gives a case that got worse no second try", async () => {
  const repo = await setUp();
  model.fallback = obeying(repo.skill);
  await save(rove);
  const proposal = await propose(repo, harmful(repo));
  await proposal.approve("publish");
  await proposal.waiting("review");

  model.fallback = obeying("no skill");
  await save(rove, { name: "Newer" });
  const { branch } = proposal;
  const manifest = { ...JSON.parse(`${repo.read("rove-plugin.json", branch)}`), version: "1.0.2" };
  const commit = repo.commit({ "rove-plugin.json": JSON.stringify(manifest) }, { branch });
  await proposal.webhook();
  await proposal.until({ step: "review", trial: { commit } });
  expect(await verdicts(proposal)).toEqual(["worse", "the same"]);
});

test("what an earlier proposal merged and never activated is tried with the next", async () => {
  const repo = await setUp();
  model.fallback = obeying(repo.skill);
  await save(rove);
  const first = await propose(repo, harmful(repo));
  await first.toMerge();
  await first.fromMerge();
  await first.blocked("cases");
  await first.cancel();
  const second = await propose(repo, draftOf("harmless"));
  await second.approve("publish");
  await second.waiting("review");
  expect(await verdicts(second)).toEqual(["worse"]);
});

test("a model's fault or a spent budget is no verdict and holds the review back, and a retry makes only that run again", async () => {
  const repo = await setUp();
  const params = await save(member);
  const obey = obeying(repo.skill);
  model.fallback = (request) =>
    isCase(request) && !has(request, repo.skill) ? { error: { status: 403 } } : obey(request);
  const proposal = await propose(repo, harmful(repo), member);
  await proposal.approve("publish");
  expect(await proposal.blocked("cases")).toMatchObject({
    ...{ step: "test", approvalId: null },
    trial: { cases: [{ present: "No result", proposed: "Failed, 2 of 3", verdict: "not judged" }] },
  });
  expect(proposal.pull().body).not.toContain("Rove ran");
  await expect(member.api.call("deleteCase", { params })).rejects.toThrow("is waiting for it");

  const before = asked();
  const budgets = (people) =>
    api.call("setBudgets", { body: { overall: {}, perPerson: {}, people } });
  await budgets({ [member.id]: { tokens: 1 } });
  await member.api.call("retryProposal", proposal);
  expect((await proposal.blocked("cases")).standing).toContain(`${member.name}'s monthly budget`);
  expect(asked()).toBe(before);
  await budgets({});

  model.fallback = obey;
  model.script({ error: { status: 503 } });
  await member.api.call("retryProposal", proposal);
  await proposal.waiting("review");
  expect([await verdicts(proposal), asked()]).toEqual([["worse"], before + 3]);
});

test("an admin can override a fault; a model that never answers has failed, and one that improves is better", async () => {
  const repo = await setUp();
  for (const name of ["Empty", "Endless", "Improved"])
    await save(rove, { name, prompt: `${PROMPT} ${name}`, toolsCalled: [] });
  model.fallback = (request) => {
    const [name, isProposed] = [
      request.messages[1].content.split(" ").at(-1),
      has(request, repo.skill),
    ];
    if (name === "Empty") return "";
    if (name === "Endless") return isProposed ? { calls: [command("df -h")] } : "No idea.";
    return isProposed ? "/var/log" : "No idea.";
  };
  const proposal = await propose(repo);
  await proposal.approve("publish");
  const { trial } = await proposal.blocked("cases");
  expect(trial.cases.map(({ name, verdict }) => `${name}: ${verdict}`)).toEqual([
    ...["Endless: worse", "Empty: not judged", "Improved: better"],
  ]);
  await api.call("overrideCases", { ...proposal, body: { commit: trial.commit, reason: "Known" } });
  await proposal.waiting("review");
  expect(proposal.pull().body).toContain("3 test cases: 1 worse, 1 not judged, 1 better");
});

test("a case that an admin edits while it runs is run afresh on both sides, and cannot be overridden meanwhile", async () => {
  const repo = await setUp();
  const params = await save(rove);
  model.fallback = (request) => {
    const isStuck = has(request, repo.skill) && request.messages[1].content === PROMPT;
    return isStuck ? { text: [silence] } : `About ${request.messages[1].content}`;
  };
  const proposal = await propose(repo);
  await proposal.approve("publish");
  const { trial } = await proposal.until({ trial: { cases: [{ present: "Failed, 1 of 3" }] } });
  const body = { commit: trial.commit, reason: "Early" };
  await expect(api.call("overrideCases", { ...proposal, body })).rejects.toThrow(
    "not all been run",
  );
  await api.call("editCase", { params, body: caseOf({ prompt: "/var/log" }) });
  await proposal.waiting("review");
  expect((await proposal.read()).trial.cases).toMatchObject([
    { present: "Failed, 2 of 3", proposed: "Failed, 2 of 3", verdict: "the same" },
  ]);
});

test("a proposal that was cancelled part way through its cases can still be overridden", async () => {
  const repo = await setUp();
  await save(rove);
  await save(rove, { name: "Slow", prompt: `${PROMPT} Slow` });
  const obey = obeying(repo.skill);
  model.fallback = (request) =>
    request.messages[1].content.endsWith("Slow") ? { text: [silence] } : obey(request);
  const proposal = await propose(repo, harmful(repo));
  await proposal.approve("publish");
  const { trial } = await proposal.until({
    trial: { isOverridable: false, cases: [{ verdict: "worse" }, { verdict: null }] },
  });
  await proposal.cancel();
  const body = { commit: trial.commit, reason: "The case is out of date" };
  await api.call("overrideCases", { ...proposal, body });
  await proposal.until({ status: "cancelled", trial: { override: { reason: body.reason } } });
});

test("a terminal saves, edits, shows and deletes a case", async () => {
  const cli = cliFor(rove);
  model.script("It is the logs.");
  await cli.run("chat", "-p", PROMPT);
  expect((await cli.run("cases", "save")).stderr).toMatch(/at least one tool or text/);
  const saved = await cli.run("cases", "save", "--says", "logs", "--never-calls", "run_command");
  expect(saved.stdout).toMatch(/kept until it is deleted/);
  const [, number] = /Saved test case (\d+)/.exec(saved.stdout);
  await cli.run("cases", "edit", number, "--name", "Logs", "--never-calls", "");
  expect((await cli.run("cases")).stdout).toMatch(/Logs +scripted +Admin/);
  expect((await cli.run("cases", "show", number)).stdout).toMatch(
    /Expectations\n│ Says “logs”\n?$/,
  );
  expect((await cli.run("cases", "delete", number)).stderr).toMatch(/--yes/);
  await cli.run("cases", "delete", number, "--yes");
  await eventually(async () => expect((await api.call("listCases")).items).toEqual([]));
});
