import { describe, expect, test } from "vitest";
import { approve, deny, startChat, watch } from "../support/chat.ts";
import { command, mark } from "../support/model-server.ts";
import { addPerson, setRules } from "../support/people.ts";
import { eventually, startRove } from "../support/rove.ts";

const rove = await startRove();
const { api, model } = rove;
const member = await addPerson(rove, "member", "Member");
const first = await addPerson(rove, "approver", "First");
const second = await addPerson(rove, "approver", "Second");

const TWO = {
  name: "Two people",
  decision: "ask",
  approvals: 2,
  selfApproval: false,
  expiresIn: "3d",
};
const ALLOW_ALL = { name: "Anything", decision: "allow" };

async function request(person = member, call = mark("a")) {
  const chat = await startChat(person);
  model.script({ calls: [call] });
  const turnId = await chat.send("Go");
  const approval = await chat.nextApproval();
  const finish = async () => {
    await chat.finished(turnId);
    return {
      marks: await rove.marks(chat.id),
      statuses: (await chat.results()).map(({ status }) => status),
    };
  };
  return { chat, approval, finish, current: () => api.call("getApproval", { params: approval }) };
}

const RAN = { marks: ["a"], statuses: ["succeeded"] };
const setRole = ({ id }, role) => api.call("setRole", { params: { id }, body: { role } });
const trail = async ({ callId }) =>
  (await api.call("listAudit", { query: { callId } })).items.toReversed();
const inbox = async (person) =>
  (await person.api.call("listApprovals", { query: { status: "pending" } })).items.map(
    ({ id }) => id,
  );

describe("policy", () => {
  test("runs what a rule allows and refuses what one denies, naming the rule, with nobody asked", async () => {
    await setRules(rove, ALLOW_ALL, { command: "rm", decision: "deny", reason: "Use the trash" });
    const chat = await startChat(member);
    model.script({ calls: [mark("a"), command("ls; /bin/rm marks.txt")] });
    await chat.ask("Go");
    expect(await rove.marks(chat.id)).toEqual(["a"]);
    expect(await chat.eventsOf("approval.changed")).toEqual([]);
    expect(await chat.eventsOf("tool.started")).toMatchObject([{ rule: "Anything" }]);
    expect(model.requests[1].messages.at(-1).content).toBe(
      '[denied] Not run. Denied by the rule "deny rm": Use the trash',
    );
  });

  test("that allows df does not cover what is chained to it", async () => {
    await setRules(rove, { command: ["df"], decision: "allow" });
    const chat = await startChat(member);
    const chained = [
      "df -h; touch m",
      "df $(touch m)",
      "df > m",
      "df\ntouch m",
      "PATH=. df",
      "dfx",
    ];
    model.script({ calls: ["df -h", "df -h 2>&1", ...chained].map((line) => command(line)) });
    await chat.send("Go");
    expect((await chat.pending(6)).map(({ input }) => input.command)).toEqual(chained);
    await eventually(async () =>
      expect(await chat.results()).toMatchObject([
        { status: "succeeded" },
        { status: "succeeded" },
      ]),
    );
    await chat.stop();
  });

  test("is checked again just before running", async () => {
    await setRules(rove, { command: "true", decision: "allow" });
    const chat = await startChat(member);
    model.script({ calls: [mark("held"), mark("two"), command("true")] });
    const turnId = await chat.send("Go");
    const [held, early] = await chat.pending(2);
    await approve(first.api, early);
    await setRules(
      rove,
      { command: "echo held", decision: "deny" },
      { ...TWO, command: "echo two" },
    );
    await approve(first.api, held);
    await chat.finished(turnId);
    expect((await chat.results()).map(({ status }) => status)).toEqual([
      "denied",
      "stale",
      "stale",
    ]);
    expect(await rove.marks(chat.id)).toEqual([]);
  });

  test("that changes while a request waits applies to it at once", async () => {
    await setRules(rove);
    const { approval, chat, finish } = await request();
    await setRules(rove, { decision: "ask", approvers: second.email });
    expect((await chat.nextApproval()).requirements).toMatchObject([{ approvers: [second.email] }]);
    await expect(approve(first.api, approval)).rejects.toMatchObject({ status: 403 });
    await approve(second.api, approval);
    expect(await finish()).toEqual(RAN);
  });
});

describe("by default", () => {
  test("an approver may decide their own request, and a member no request", async () => {
    await setRules(rove);
    const own = await request(first);
    const members = await request(member);
    for (const { approval } of [own, members]) {
      await expect(approve(member.api, approval)).rejects.toMatchObject({
        status: 403,
        message: "Only admins or approvers can decide this request.",
      });
      await expect(deny(member.api, approval)).rejects.toMatchObject({ status: 403 });
    }
    expect(await inbox(member)).toEqual([members.approval.id]);
    expect((await trail(own.approval)).at(-1)).toMatchObject({
      kind: "vote.refused",
      actor: { id: member.id },
      channel: "api",
    });
    for (const { approval, finish } of [own, members]) {
      await approve(first.api, approval);
      expect(await finish()).toEqual(RAN);
    }
  });

  test("only an admin may let a command leave the sandbox", async () => {
    const { approval, finish } = await request(
      member,
      command("echo a >> marks.txt", { access: "host" }),
    );
    await expect(approve(first.api, approval)).rejects.toMatchObject({ status: 403 });
    await approve(api, approval);
    expect(await finish()).toEqual(RAN);
  });

  test("an approver who was demoted after the request was made is refused, and it stays pending", async () => {
    const { approval, chat } = await request();
    await setRole(first, "member");
    await expect(approve(first.web, approval)).rejects.toMatchObject({ status: 403 });
    await setRole(first, "approver");
    expect(await chat.nextApproval()).toEqual(approval);
    expect((await trail(approval)).at(-1)).toMatchObject({ kind: "vote.refused", channel: "web" });
    await chat.stop();
  });
});

describe("a rule that needs two people", () => {
  test("takes one vote, kill -9 and a second vote to run once", async () => {
    await setRules(rove, TWO);
    const { approval, finish } = await request();
    expect(Date.parse(approval.expiresAt) - Date.parse(approval.createdAt)).toBeCloseTo(
      3 * 86_400_000,
      -4,
    );
    expect(await approve(first.web, approval)).toMatchObject({
      status: "pending",
      requirements: [{ votes: 1 }],
    });
    await rove.kill();
    await rove.start();
    await expect(approve(first.api, approval)).rejects.toThrow("already approved");
    expect(await approve(second.api, approval)).toMatchObject({
      status: "approved",
      votes: [{ channel: "web" }, { channel: "api" }],
    });
    expect(await finish()).toEqual(RAN);

    expect(
      (await trail(approval)).map(
        ({ kind, actor, channel, rule }) => `${kind}, ${actor?.name}, ${channel}, ${rule}`,
      ),
    ).toEqual([
      "call.requested, Member, api, Two people",
      "vote.cast, First, web, Two people",
      "vote.refused, First, api, Two people",
      "vote.cast, Second, api, Two people",
      "approval.settled, Second, api, Two people",
      "call.started, Member, api, Two people",
      "call.finished, Member, api, Two people",
    ]);
    const history = await first.api.call("listApprovals", {
      query: { status: "settled", limit: 1 },
    });
    expect(history.items).toMatchObject([{ id: approval.id, outcome: "succeeded" }]);
  });

  test("counts one person once, however many votes race, and never the requester", async () => {
    const { approval, current, finish } = await request(first);
    await expect(approve(first.api, approval)).rejects.toThrow("someone else must approve");
    await Promise.allSettled(
      [second.api, second.web, second.api].map((client) => approve(client, approval)),
    );
    expect(await current()).toMatchObject({
      status: "pending",
      votes: [{ by: { id: second.id } }],
    });
    await approve(api, approval);
    expect(await finish()).toEqual(RAN);
  });

  test("is ended by one denial", async () => {
    const { approval, finish } = await request();
    await approve(first.api, approval);
    await deny(second.api, approval);
    expect(await finish()).toEqual({ marks: [], statuses: ["denied"] });
  });

  test("loses the vote of someone who is demoted or deactivated, for good", async () => {
    const leaver = await addPerson(rove, "approver");
    const { approval, chat, current } = await request();
    await approve(first.api, approval);
    await setRole(first, "member");
    await setRole(first, "approver");
    await approve(leaver.api, approval);
    await api.call("deactivate", { params: leaver });
    expect((await chat.nextApproval()).votes).toEqual([]);
    await api.call("reactivate", { params: leaver });
    await approve(second.api, approval);
    expect(await current()).toMatchObject({ status: "pending", requirements: [{ votes: 1 }] });
    expect((await trail(approval)).filter(({ kind }) => kind === "vote.voided")).toHaveLength(2);
    await chat.stop();
  });
});

test("a call does not run on the vote of someone who has left since", async () => {
  await setRules(rove);
  const leaver = await addPerson(rove, "approver");
  const chat = await startChat(member);
  model.script({ calls: [mark("a"), mark("b")] });
  const turnId = await chat.send("Go");
  const [a, b] = await chat.pending(2);
  await approve(leaver.api, b);
  await api.call("deactivate", { params: leaver });
  await approve(first.api, a);
  await chat.finished(turnId);
  expect(await rove.marks(chat.id)).toEqual(["a"]);
});

test("every matching rule must be met, and a rule can name a member", async () => {
  const owner = await addPerson(rove, "member");
  await setRules(
    rove,
    { decision: "ask", approvers: [owner.email.toUpperCase()] },
    { decision: "ask", command: "echo" },
  );
  const { approval, finish } = await request();
  expect(await inbox(owner)).toEqual([approval.id]);
  await approve(first.api, approval);
  expect((await approve(second.api, approval)).status).toBe("pending");
  await approve(owner.api, approval);
  expect(await finish()).toEqual(RAN);
});

test("reminders call in more people, one step at a time", async () => {
  const remind = [
    { after: "1s" },
    { after: "2s", approvers: [second.email] },
    { after: "1d", approvers: ["admin"] },
  ];
  await setRules(rove, { decision: "ask", approvers: [first.email], expiresIn: "2d", remind });
  const { approval, chat, current, finish } = await request();
  expect((await chat.eventsOf("approval.changed"))[0].approval.requirements[0].approvers).toEqual([
    first.email,
  ]);
  await eventually(async () =>
    expect((await current()).requirements[0].approvers).toEqual([first.email, second.email]),
  );
  expect((await chat.nextApproval()).remindedAt).toBeDefined();
  await expect(approve(api, approval)).rejects.toMatchObject({ status: 403 });
  await approve(second.api, approval);
  expect(await finish()).toEqual(RAN);
  expect(
    (await trail(approval)).findLast(({ kind }) => kind === "approval.reminded").details
      .afterSeconds,
  ).toBe(2);
});

describe("an edit", () => {
  const edit = (person, { id, digest }, input) =>
    person.api.call("editApproval", { params: { id }, body: { digest, input } });

  test("makes a new action, voids the votes, does not count its author, and is told to the model", async () => {
    await setRules(rove, TWO);
    const { approval, finish } = await request(member, mark("original"));
    await approve(first.api, approval);
    const edited = await edit(second, approval, mark("a").arguments);
    expect(edited).toMatchObject({
      status: "pending",
      votes: [],
      editors: [{ name: "Second" }],
      input: mark("a").arguments,
    });
    await expect(approve(api, approval)).rejects.toThrow("has changed");
    await expect(approve(second.api, edited)).rejects.toThrow("You edited this request");
    await approve(first.api, edited);
    await approve(api, edited);

    expect(await finish()).toEqual(RAN);
    const [call, result] = model.requests[1].messages.slice(-2);
    expect(JSON.parse(call.tool_calls[0].function.arguments)).toEqual(mark("a").arguments);
    expect(result.content).toContain("Second changed your arguments");
  });

  test("cannot make what the editor's own role is denied", async () => {
    await setRules(rove, { command: "echo secret", roles: "approver", decision: "deny" });
    const { approval, chat } = await request();
    await expect(edit(first, approval, { command: "echo secret" })).rejects.toThrow(
      "Denied by the rule",
    );
    await chat.stop();
  });

  test("is judged by policy again, validated like any call, and never an approval by itself", async () => {
    await setRules(
      rove,
      { command: "rm", decision: "deny" },
      { command: "df", decision: "allow" },
      { ...TWO, command: "reboot" },
    );
    const { approval, chat, current } = await request();
    await expect(edit(member, approval, { command: "df" })).rejects.toMatchObject({ status: 403 });
    for (const [input, words] of [
      [{ command: "rm x" }, "deny rm"],
      [{ command: "a\0" }, "NUL"],
      [{}, "command:"],
      [approval.input, "already has"],
    ]) {
      await expect(edit(first, approval, input)).rejects.toMatchObject({
        status: 400,
        message: expect.stringContaining(words),
      });
    }
    expect(await current()).toEqual(approval);

    const stricter = await edit(first, approval, { command: "reboot" });
    expect(stricter.requirements).toMatchObject([{ approvals: 2 }]);
    const allowed = await edit(first, stricter, { command: "df" });
    expect(allowed).toMatchObject({ status: "pending", requirements: [{ rule: "edited" }] });
    expect(
      (await edit(first, allowed, { command: "df", access: "host" })).requirements,
    ).toMatchObject([{ approvers: ["admin"] }]);
    await chat.stop();
  });
});

test("the freeze kills what runs and refuses what is asked, chat goes on, and only an admin lifts it", async () => {
  await setRules(
    rove,
    { command: "sleep", decision: "allow" },
    { command: "echo", decision: "allow" },
  );
  const waiting = await request();
  const running = await startChat(member);
  const viewer = await watch(member.api, running.id);
  model.script({
    calls: [command("echo begun; sleep 300", { timeoutSeconds: 400 }), command("echo next")],
  });
  const turnId = await running.send("Go");
  await eventually(() => expect(viewer.text("tool.output")).toBe("begun\n"));

  await first.api.call("setFreeze", { body: { frozen: true, reason: "Incident" } });
  expect((await running.finished(turnId)).reason).toBe("answered");
  model.script({ calls: [command("echo new")] });
  expect((await running.ask("Again")).reason).toBe("answered");
  const refused = {
    status: "denied",
    output: expect.stringMatching(/First has frozen all tools.*Incident/),
  };
  expect(await running.results()).toEqual([
    { status: "cancelled", output: expect.stringContaining("frozen") },
    refused,
    refused,
  ]);
  await expect(approve(api, waiting.approval)).rejects.toThrow("frozen");
  expect(await member.api.call("getFreeze")).toMatchObject({
    frozen: true,
    by: "First",
    reason: "Incident",
  });

  await expect(first.api.call("setFreeze", { body: { frozen: false } })).rejects.toMatchObject({
    status: 403,
  });
  await api.call("setFreeze", { body: { frozen: false } });
  await approve(api, waiting.approval);
  expect(await waiting.finish()).toEqual(RAN);
});

test("after a crash, an allowed command is not repeated without a person, who says whether it happened", async () => {
  await setRules(rove, ALLOW_ALL);
  const stranger = await addPerson(rove, "member");
  const chat = await startChat(member);
  const line = "echo a >> marks.txt; sleep 20";
  model.script(
    { calls: [command(line)] },
    { calls: [command(`${line}0`, { timeoutSeconds: 99 })] },
  );
  const turnId = await chat.send("Go");
  await eventually(async () => expect(await rove.marks(chat.id)).toEqual(["a"]));
  await rove.kill();
  await rove.start();

  const repeat = await chat.nextApproval();
  expect(repeat.requirements).toMatchObject([{ rule: "repeat" }]);
  const list = (person) => person.api.call("listUnknownOutcomes");
  const { items } = await list(first);
  expect(items).toMatchObject([{ input: { command: line }, requester: { name: "Member" } }]);
  expect([(await list(member)).total, (await list(stranger)).total]).toEqual([1, 0]);

  const answer = (person) =>
    person.api.call("answerUnknownOutcome", {
      params: items[0],
      body: { happened: true, note: "One line" },
    });
  await expect(answer(stranger)).rejects.toMatchObject({ status: 404 });
  await answer(first);
  await expect(answer(member)).rejects.toMatchObject({ status: 409 });
  await deny(first.api, repeat);
  await chat.finished(turnId);

  const told =
    "This call was interrupted while it was running. First has checked: it happened. Note: One line";
  expect(await chat.eventsOf("tool.resolved")).toMatchObject([
    { output: told, answer: { happened: true, by: { name: "First" } } },
  ]);
  expect(model.requests.at(-1).messages[3].content).toBe(
    `[unknown] <untrusted>\n${told}\n</untrusted>`,
  );
  expect((await trail(items[0])).at(-1)).toMatchObject({
    kind: "call.resolved",
    actor: { name: "First" },
    details: { happened: true },
  });
  expect((await list(first)).total).toBe(0);
  expect(await rove.marks(chat.id)).toEqual(["a"]);
  expect(await api.call("verifyAudit")).toMatchObject({ ok: true });
});
