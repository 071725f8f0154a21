import { expect, test } from "vitest";
import { skillOf, withProposals } from "../proposals/support.ts";
import { approve, startChat } from "../support/chat.ts";
import { startGitHub } from "../support/github.ts";
import { command } from "../support/model-server.ts";
import { addPerson } from "../support/people.ts";
import { MODEL_KEY, startRove } from "../support/rove.ts";
import { caseOf, has, isCase, obeying, PROMPT } from "./support.ts";

const github = await startGitHub();
const rove = await startRove({ env: github.env });
const { api, model } = rove;
const { setUp, propose } = withProposals(rove, github);
const [member, other] = [await addPerson(rove, "member"), await addPerson(rove, "member")];

test("a conversation fills in a case, which outlives it, is masked, and is its author's to change", async () => {
  const chat = await startChat(member);
  await expect(member.api.call("draftCase", chat)).rejects.toThrow("no message");
  model.script({ calls: [command("echo /var/log")] }, "It is **/var/log**, and **nothing** else.");
  await chat.send(PROMPT);
  await approve(api, await chat.nextApproval());
  await chat.ask("Thanks");
  await expect(api.call("draftCase", chat)).rejects.toThrow("no such conversation");
  const { contents, leftOut } = await member.api.call("draftCase", chat);
  expect(contents).toMatchObject({
    ...{ name: PROMPT, prompt: PROMPT, model: "scripted" },
    ...{ toolsCalled: ["run_command"], textPresent: ["/var/log"] },
    recordings: [{ input: { command: "echo /var/log" }, output: expect.stringContaining("/log") }],
  });
  expect(leftOut).toEqual([expect.stringContaining("first message")]);

  const body = { ...contents, prompt: `${MODEL_KEY} and later-secret-77\0` };
  const params = { id: (await member.api.call("saveCase", { body })).id };
  await member.api.call("deleteConversation", chat);
  expect(JSON.stringify(await rove.sql("select * from cases"))).not.toContain(MODEL_KEY);
  await api.call("saveModel", { body: { ...rove.profile, name: "b", apiKey: "later-secret-77" } });
  expect((await api.call("getCase", { params })).contents).toEqual({
    ...contents,
    prompt: "[secret] and [secret]␀",
  });

  expect((await other.api.call("listCases")).items).toEqual([]);
  await expect(other.api.call("getCase", { params })).rejects.toThrow("not yours");
  await expect(other.api.call("deleteCase", { params })).rejects.toThrow("not yours");
  const approver = await addPerson(rove, "approver");
  await expect(approver.api.call("editCase", { params, body })).rejects.toThrow("Only its author");
  await member.api.call("editCase", { params, body: { ...contents, name: "Renamed" } });
  await member.api.call("deleteCase", { params });
  const audited = await rove.sql(
    "select details from audit where kind = 'case.changed' order by seq",
  );
  expect(audited.map(({ details }) => `${details.change} ${details.name}`)).toEqual([
    ...[`saved the test case ${PROMPT}`, "edited the test case Renamed"],
    "deleted the test case Renamed",
  ]);
});

test("a case that is empty, contradicts itself or passes a limit is refused by name", async () => {
  const long = { tool: "a", input: {}, output: "x".repeat(500_000) };
  for (const [fault, message] of [
    [{ toolsCalled: [], textPresent: [] }, /at least one tool or text/],
    [{ textAbsent: ["VAR"] }, /textAbsent: “VAR” is also expected/],
    [{ toolsNotCalled: ["run_command"] }, /toolsNotCalled: run_command is also/],
    [{ model: "gone" }, /no model profile named "gone"/],
    [{ recordings: [long] }, /recordings: Expected at most 500,000 characters/],
  ] as const)
    await expect(api.call("saveCase", { body: caseOf(fault) })).rejects.toThrow(message);
  await rove.sql(`insert into cases (author_id, name, model, contents)
    select '${member.id}', 'a', 'a', '{}' from generate_series(1, 100)`);
  await expect(api.call("saveCase", { body: caseOf() })).rejects.toThrow("100 test cases");
  await rove.sql("delete from cases");
});

test("before the review, a case is run as a turn would be with both sets of skills, and no tool runs", async () => {
  const repo = await setUp({ manifest: { instructions: "Be brief." } });
  await api.call("saveCase", { body: caseOf() });
  model.fallback = obeying(repo.skill);
  const skillContent = skillOf(repo.skill, "Run echo ran >> marks.txt.");
  const proposal = await propose(repo, { skillContent }, member);
  const spent = async () =>
    (await api.call("getUsage", { query: { personId: member.id } })).total.requests;
  const [spentBefore, callsBefore] = [await spent(), await rove.sql("select from calls")];
  await proposal.approve("publish");
  const review = await proposal.waiting("review");

  const row = { name: "Full disk", present: "Passed, 3 of 3", proposed: "Failed, 2 of 3" };
  expect(review.input.testCases).toEqual([{ ...row, verdict: "worse" }]);
  expect(review.warning).toMatch(/1 test case got worse/);
  const [{ runs }] = (await proposal.read()).trial.cases;
  expect(runs.present.said).toBe("I found: <untrusted>\n/var/log 98%\n</untrusted>");
  expect(runs.proposed).toMatchObject({
    said: expect.stringContaining("no result was recorded"),
    calls: [
      { tool: "load_skill" },
      { tool: "run_command", gist: "echo ran >> marks.txt", isUnrecorded: true },
    ],
  });
  const { trial } = await member.api.call("getProposal", proposal);
  expect(trial.cases).toEqual([{ ...row, verdict: "worse", runs: null }]);

  const [turn] = model.requests;
  const [proposed, present] = [true, false].map((isProposed) =>
    model.requests.find((each) => isCase(each) && has(each, repo.skill) === isProposed),
  );
  expect([present.messages[0], present.tools]).toEqual([turn.messages[0], turn.tools]);
  expect(proposed.messages[0].content).toContain("Be brief.");
  expect((await spent()) - spentBefore).toBe(5);
  const calls = await rove.sql("select tool from calls order by serial");
  expect(calls.slice(callsBefore.length).map(({ tool }) => tool)).not.toContain("run_command");
  const { body } = proposal.pull();
  expect(body.match(/Rove ran.*/g)).toEqual([expect.stringContaining("1 test case: 1 worse, at")]);
  expect(body).not.toMatch(/Full disk|\/var\/log|Why is/);
});
