import { randomUUID } from "node:crypto";
import { rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterEach, describe, expect, test } from "vitest";
import { settleRestored } from "../../db/backup/settle.ts";
import { openDatabase } from "../../db/database.ts";
import { readGauges } from "../../db/gauges.ts";
import { age, columnsWith, sweepNow } from "../retention/support.ts";
import { approve, deny } from "../support/chat.ts";
import { mockTool, startMcpServer, textResult } from "../support/mcp-server.ts";
import { command, mark } from "../support/model-server.ts";
import { addPerson, setRules } from "../support/people.ts";
import { cleanups, eventually, SECRET, startRove } from "../support/rove.ts";
import { approveFor, FAILING, guarded, inHours, shell, windowIn, withChanges } from "./support.ts";

const rove = await startRove();
const { api, sql } = rove;
const { send, begin, sleeper, wake, notices, heard, guardOf, elapse, atRest, told, freeze } =
  withChanges(rove);
const [member, other, approver] = [
  await addPerson(rove, "member"),
  await addPerson(rove, "member"),
  await addPerson(rove, "approver"),
];
const db = openDatabase(rove.databaseUrl, SECRET, { info() {}, warn() {}, error() {} });
cleanups.push(() => db.destroy());

afterEach(async () => {
  await setRules(rove);
  await freeze(false);
});

async function putOff(by = rove, voter = api) {
  const { chat, turnId } = await begin([mark("late")], by);
  const approval = await approveFor(voter, await chat.nextApproval(), inHours(2));
  await chat.finished(turnId);
  return { chat, approval };
}

describe("approve now, run later", () => {
  test("a call approved for a time sleeps beside its conversation, runs then, and is reported", async () => {
    const { chat, turnId } = await begin([
      command("echo a >> marks.txt; echo deployed"),
      mark("b"),
    ]);
    const [first] = await chat.pending(2);
    const runAt = inHours(2);
    await approveFor(api, first, runAt);
    expect((await chat.finished(turnId)).reason).toBe("answered");
    expect(await chat.results()).toEqual([
      { status: "deferred", output: expect.stringContaining(`${runAt.slice(11, 16)} (UTC)`) },
      { status: "stale", output: expect.stringContaining("an earlier call of the same reply") },
    ]);
    const asleep = await sleeper(chat);
    expect(asleep).toMatchObject({ runAt, approvalId: first.id, approvers: [{ name: "Admin" }] });
    expect(Date.parse(asleep.runBy) - Date.parse(runAt)).toBe(15 * 60_000);
    expect(await api.call("getApproval", { params: first })).toMatchObject({ asleepUntil: runAt });
    expect((await chat.ask("Something else")).reason).toBe("answered");
    await sql("update turns set moved_at = now() - interval '1 hour'");
    await sql("update approvals set settled_at = now() - interval '1 hour'");
    expect(await readGauges(db)).toMatchObject({
      sleepingCalls: 1,
      stuckTurns: 0,
      runningTurns: 0,
    });
    expect(await rove.marks(chat.id)).toEqual([]);

    await wake(chat, 10);
    await heard(chat, /has run, and succeeded\.\ndeployed$/);
    expect(await rove.marks(chat.id)).toEqual(["a"]);
    expect(await told(chat)).toContain("succeeded.\\ndeployed");
    const ended = await api.call("getApproval", { params: first });
    expect([ended.outcome, ended.asleepUntil]).toEqual(["succeeded", undefined]);
  });

  test("its own timer wakes it, and never before its time", async () => {
    const { chat } = await begin([mark("a")]);
    const approval = await chat.nextApproval();
    const runAt = inHours(1.5 / 3600);
    await approveFor(api, approval, runAt);
    const [started] = await eventually(async () => {
      expect(await rove.marks(chat.id)).toEqual(["a"]);
      return chat.eventsOf("tool.started");
    });
    const [{ started_at }] = await sql("select started_at from calls where id = $1", [
      started.callId,
    ]);
    expect(started_at.getTime()).toBeGreaterThanOrEqual(Date.parse(runAt));
  });

  test("the first time given binds the other approvers, until it has passed", async () => {
    await setRules(rove, { decision: "ask", approvals: 2, window: windowIn(1, 5) });
    const { chat } = await begin([mark("a")], member);
    const approval = await chat.nextApproval();
    for (const [runAt, why] of [
      [inHours(-1), "has passed"],
      [inHours(31 * 24), "30 days at most"],
      [inHours(6), "outside its window"],
      ["22:00", "with its offset"],
    ])
      await expect(approveFor(api, approval, runAt)).rejects.toThrow(why);
    await approveFor(api, approval, inHours(2));
    await expect(approveFor(approver.api, approval, inHours(3))).rejects.toThrow(
      "for that time too",
    );
    await sql("update votes set run_at = now() - interval '16 minutes' where approval_id = $1", [
      approval.id,
    ]);
    const runAt = inHours(3);
    expect((await approveFor(approver.api, approval, runAt)).votes).toHaveLength(1);
    await approve(api, approval);
    const asleep = await sleeper(chat);
    expect(asleep.runAt).toBe(runAt);
    await api.call("revokeSleepingCall", { params: asleep, body: {} });
  });

  test("a window holds for an allow rule, and a repeat of the call is not put off twice", async () => {
    const window = windowIn(2, 3);
    await setRules(rove, { decision: "allow", window });
    const { chat, turnId } = await begin([mark("a"), mark("b")]);
    await chat.finished(turnId);
    await chat.finished(await send(chat, [mark("a")]));
    expect((await chat.results()).map(({ status }) => status)).toEqual([
      "deferred",
      "stale",
      "cancelled",
    ]);
    const { runAt, runBy, approvalId } = await sleeper(chat);
    expect([runAt.slice(11, 16), runBy.slice(11, 16), approvalId]).toEqual([
      window.from,
      window.to,
      undefined,
    ]);
    await setRules(rove, { decision: "allow", window: windowIn(-1, 1) });
    await wake(chat, 50);
    await heard(chat, /succeeded/);
    expect(await rove.marks(chat.id)).toEqual(["a"]);
  });

  test("it does not run once its window has closed, or over 15 minutes after its time", async () => {
    const timed = (await putOff()).chat;
    await wake(timed, 16);
    await heard(timed, /it had to start by/);
    await setRules(rove, { decision: "allow", window: windowIn(2, 3) });
    const { chat } = await begin([mark("a")]);
    await wake(chat, 62);
    await heard(chat, /it had to start by/);
    for (const each of [timed, chat]) {
      expect((await each.results()).at(-1).status).toBe("expired");
      expect(await rove.marks(each.id)).toEqual([]);
    }
  });

  test.each([
    [
      "the policy or its approvers changed",
      () => setRules(rove, { decision: "ask", approvers: ["admin"] }),
    ],
    ["its window changed", () => setRules(rove, { decision: "ask", window: windowIn(5, 6) })],
    ["all tools were frozen when it was due", () => freeze(true)],
  ])("it asks afresh if %s", async (because, change) => {
    const { chat, approval } = await putOff(member, approver.api);
    await change();
    await wake(chat);
    const again = await chat.nextApproval();
    expect(again).toMatchObject({ id: approval.id, askedAgainBecause: because, votes: [] });
    expect([again.runAt, await rove.marks(chat.id)]).toEqual([undefined, []]);
    await freeze(false);
    await setRules(rove);
    await approve(api, again);
    await heard(chat, /succeeded/);
    expect(await rove.marks(chat.id)).toEqual(["late"]);
  });

  test("a voter who has left, a new deny rule and a requester who has left each keep it from running", async () => {
    const [voter, leaver] = [await addPerson(rove, "approver"), await addPerson(rove, "member")];
    const [unbacked, forbidden, orphaned] = [
      await putOff(member, voter.api),
      await putOff(),
      await putOff(leaver),
    ];
    for (const params of [voter, leaver]) await api.call("deactivate", { params });
    await atRest(orphaned.chat);
    expect((await api.call("getApproval", { params: orphaned.approval })).outcome).toBe(
      "cancelled",
    );
    await wake(unbacked.chat);
    await deny(api, await unbacked.chat.nextApproval(), "Not now");
    await heard(unbacked.chat, /denied by Admin. Reason: Not now/);
    await setRules(rove, { decision: "deny", name: "Lockdown" });
    await wake(forbidden.chat);
    await heard(forbidden.chat, /Denied by the rule "Lockdown"/);
    for (const { chat } of [unbacked, forbidden, orphaned])
      expect(await rove.marks(chat.id)).toEqual([]);
  });

  test("its requester and those who may decide it can revoke it, and nobody else", async () => {
    await setRules(rove, { decision: "ask", approvers: ["admin"] });
    const { chat } = await putOff(member);
    const params = await sleeper(chat);
    const revoke = (by) =>
      by.api.call("revokeSleepingCall", { params, body: { reason: "Fixed by hand" } });
    expect((await other.api.call("listSleepingCalls")).total).toBe(0);
    expect((await approver.api.call("listSleepingCalls")).items).toMatchObject([
      { mayRevoke: false },
    ]);
    await expect(revoke(other)).rejects.toMatchObject({ status: 404 });
    await expect(revoke(approver)).rejects.toMatchObject({ status: 403 });
    await revoke(member);
    await expect(revoke(rove)).rejects.toMatchObject({ status: 409 });
    await atRest(chat);
    expect(await told(chat)).toContain(`revoked by ${member.name}. Reason: Fixed by hand`);
    expect((await chat.eventsOf("approval.changed")).at(-1).approval.asleepUntil).toBeUndefined();
  });
});

describe("guarded changes", () => {
  async function guard(plan: object, by = rove, voter = api) {
    const { chat, turnId } = await begin([guarded(plan)], by);
    await approve(voter, await chat.nextApproval());
    await chat.finished(turnId);
    return chat;
  }
  /** Its one check is an hour away, until `elapse` brings it on. */
  const SLOW = { periodSeconds: 3600, intervalSeconds: 3600 };

  test("one approval covers the change and its checks, which are audited and not shown", async () => {
    const { chat, turnId } = await begin([guarded({ periodSeconds: 60, intervalSeconds: 30 })]);
    const approval = await chat.nextApproval();
    expect(approval.summary).toMatch(/^All three: Runs in the sandbox/);
    await approve(api, approval);
    await chat.finished(turnId);
    expect(await chat.results()).toEqual([
      { status: "succeeded", output: expect.stringContaining("now checking") },
    ]);
    const checking = await guardOf(chat, "checking");
    await elapse(checking, 0.5);
    await eventually(async () =>
      expect((await api.call("getGuard", { params: checking })).checksPassed).toBeGreaterThan(0),
    );
    await elapse(checking, 0.5);
    const { checksPassed } = await guardOf(chat, "kept");
    expect(await rove.marks(chat.id)).toEqual(["change", ...Array(checksPassed).fill("check")]);
    expect(await chat.eventsOf("tool.started")).toHaveLength(1);
    expect(await notices(chat)).toHaveLength(2);
    const starts = await sql(
      "select details from audit where kind = 'call.started' and conversation_id = $1 order by seq",
      [chat.id],
    );
    expect(starts.map(({ details }) => [details.part, details.approvers])).toEqual(
      (await rove.marks(chat.id)).map((part) => [part, ["admin@example.com"]]),
    );
    await atRest(chat);
    expect(await told(chat)).toContain("It is kept");
  });

  test("it can sleep first, and a failed check is undone once, even after the window has closed", async () => {
    await setRules(rove, { decision: "ask", window: windowIn(2, 3) });
    const chat = await guard({ check: FAILING, ...SLOW });
    await setRules(rove, { decision: "ask", window: windowIn(-1, 1) });
    await wake(chat);
    const checking = await guardOf(chat, "checking");
    await setRules(rove, { decision: "ask", window: windowIn(2, 3) });
    await elapse(checking, 60);
    await guardOf(chat, "undone");
    await atRest(chat);
    expect(await rove.marks(chat.id)).toEqual(["change", "check", "undo"]);
    expect((await chat.eventsOf("tool.started")).map(({ covered }) => covered)).toEqual([
      undefined,
      true,
    ]);
    expect(await told(chat)).toMatch(/503 from web.*so it was undone/);
    expect((await api.call("listGuards")).total).toBe(0);
  });

  test("a change that fails is neither checked nor undone", async () => {
    const chat = await guard({ change: shell("false") });
    await guardOf(chat, "failed");
    await atRest(chat);
    expect(await rove.marks(chat.id)).toEqual([]);
  });

  test("a denied, invalid or nested part refuses the whole", async () => {
    await setRules(rove, { command: ["rm"], decision: "deny" });
    const { chat, turnId } = await begin([
      guarded({ undo: shell("rm -r x") }),
      guarded({ check: shell(" ") }),
      guarded({ undo: { tool: "guarded_change", input: guarded().arguments } }),
      guarded({ change: { tool: "publish_proposal", input: {} } }),
      guarded({ periodSeconds: 3600 }),
    ]);
    await chat.finished(turnId);
    expect((await chat.results()).map(({ output }) => output)).toEqual(
      [
        /Undo: Denied by the rule "deny rm"/,
        /check: Invalid arguments/,
        /undo: That tool/,
        /change: That tool/,
        /1440 checks/,
      ].map((why) => expect.stringMatching(why)),
    );
  });

  test("a freeze holds the checks back, and a guard that is over an hour late undoes nothing", async () => {
    const chat = await guard({ check: FAILING, ...SLOW });
    const checking = await guardOf(chat, "checking");
    await freeze(true);
    await elapse(checking, 61);
    await elapse(checking, 60);
    await guardOf(chat, "abandoned");
    expect(await rove.marks(chat.id)).toEqual(["change"]);
    expect(await api.call("listGuards")).toMatchObject({
      troubled: 1,
      items: [{ id: checking.id }],
    });
    await expect(
      member.api.call("dismissGuard", { params: checking, body: {} }),
    ).rejects.toMatchObject({ status: 404 });
    await approver.api.call("dismissGuard", { params: checking, body: {} });
    expect((await api.call("listGuards")).total).toBe(0);
  });

  test("a check for which Rove has no shell counts for nothing, and undoes nothing", async () => {
    const chat = await guard(SLOW);
    const checking = await guardOf(chat, "checking");
    const folder = join(rove.dataDir, "work", chat.id);
    await rename(folder, `${folder}-aside`);
    await writeFile(folder, "");
    await elapse(checking, 60);
    await eventually(async () =>
      expect(
        await sql("select status from calls where turn_id = $1 and step = 1", [checking.id]),
      ).toEqual([{ status: "cancelled" }]),
    );
    await rm(folder);
    await rename(`${folder}-aside`, folder);
    await elapse(checking, 1);
    await guardOf(chat, "kept");
    expect(await rove.marks(chat.id)).toEqual(["change", "check"]);
  });

  test("an undo that policy no longer covers goes to people, and one that it denies stays in the inbox", async () => {
    const plan = { check: FAILING, undo: shell("tee -a marks.txt <<< undo"), ...SLOW };
    const [asked, denied] = [await guard(plan, member, approver.api), await guard(plan)];
    await setRules(rove, { command: ["tee"], decision: "ask", approvers: ["admin"] });
    await elapse(await guardOf(asked, "checking"), 60);
    const request = await asked.nextApproval();
    expect(request).toMatchObject({
      input: plan.undo.input,
      askedAgainBecause: expect.any(String),
    });
    await approve(api, request);
    await guardOf(asked, "undone");

    await setRules(rove, { command: ["tee"], decision: "deny" });
    await elapse(await guardOf(denied, "checking"), 60);
    const params = await guardOf(denied, "not-undone");
    expect(params.standing).toContain(
      'The undo did not run. Denied by the rule "deny tee". Undo it by hand.',
    );
    expect(await rove.marks(denied.id)).toEqual(["change", "check"]);
    expect(await readGauges(db)).toMatchObject({ guards: 0, troubledGuards: 1 });
    await api.call("dismissGuard", { params, body: {} });
  });

  test("whoever edited a guarded change cannot be the someone else for its undo, which no window holds back", async () => {
    const { chat } = await begin([guarded({ check: FAILING, ...SLOW })], member);
    const { id, digest, input } = await chat.nextApproval();
    const undo = shell("tee -a marks.txt <<< undo");
    const body = { digest, input: { ...input, undo } };
    await approve(approver.api, await approver.api.call("editApproval", { params: { id }, body }));
    const checking = await guardOf(chat, "checking");
    const window = windowIn(2, 3);
    await setRules(rove, { command: ["tee"], decision: "ask", selfApproval: false, window });
    await elapse(checking, 60);
    await heard(chat, /waits for a new approval/);
    const request = await chat.nextApproval();
    await expect(approve(approver.api, request)).rejects.toThrow("someone else must approve");
    await approve(api, request);
    await guardOf(chat, "undone");
  });

  test("Stop ends the checks, even one that is running, and nothing is undone", async () => {
    const idle = await guard({ check: FAILING, ...SLOW });
    await idle.stop((await guardOf(idle, "checking")).id);
    const busy = await guard(
      { check: shell("echo check >> marks.txt; sleep 500; false", { timeoutSeconds: 600 }) },
      member,
    );
    await eventually(async () => expect(await rove.marks(busy.id)).toEqual(["change", "check"]));
    const params = await guardOf(busy, "checking");
    // Its requester cannot part an approved change from its undo, by any road.
    await expect(member.api.call("stopGuard", { params, body: {} })).rejects.toMatchObject({
      status: 403,
    });
    await expect(busy.stop(params.id)).rejects.toMatchObject({ status: 403 });
    await expect(member.api.call("deleteConversation", busy)).rejects.toThrow(
      "still being checked",
    );
    await approver.api.call("stopGuard", { params, body: {} });
    await expect(api.call("stopGuard", { params, body: {} })).rejects.toMatchObject({
      status: 409,
    });
    for (const chat of [idle, busy]) {
      await guardOf(chat, "stopped");
      await atRest(chat);
      expect(await rove.marks(chat.id)).not.toContain("undo");
    }
  });

  describe("with an MCP server", async () => {
    const tools = ["deploy", "health", "revert"];
    const mock = await startMcpServer(tools.map((name) => mockTool(name)));
    const server = await api.call("addMcpServer", { body: { name: "ops", url: mock.url } });
    const [change, check, undo] = tools.map((name) => ({ tool: `ops__${name}`, input: {} }));
    const ran = () => mock.calls.splice(0).map(({ name }) => name);
    /** The check fails, and the named tool's connection drops before it answers. */
    const dropping = (dropped?: string) => {
      mock.answer = ({ name, response }) =>
        name === dropped
          ? void response.destroy()
          : { ...textResult(name), isError: name === "health" };
    };
    const answer = async (happened: boolean) => {
      const [params] = (await api.call("listUnknownOutcomes")).items;
      await api.call("answerUnknownOutcome", { params, body: { happened } });
    };

    test.each([
      [true, "undone", ["health", "revert"]],
      [false, "failed", []],
    ])("an unknown change waits for a person: happened is %s", async (happened, status, after) => {
      dropping("deploy");
      const chat = await guard({ change, check, undo });
      await heard(chat, /Its outcome is unknown/);
      expect(ran()).toEqual(["deploy"]);

      await setRules(rove, { tool: "ops/*", decision: "allow" });
      for (const repeat of [
        { name: change.tool, arguments: {} },
        guarded({ change: check, check, undo: change }),
      ]) {
        const again = (await begin([repeat])).chat;
        expect((await again.nextApproval()).requirements).toMatchObject([{ rule: "repeat" }]);
        await again.stop();
      }
      await answer(happened);
      await guardOf(chat, status);
      expect(ran()).toEqual(after);
    });

    test("an unknown undo is not run again", async () => {
      dropping("revert");
      const chat = await guard({ change, check, undo });
      await heard(chat, /outcome of the undo is unknown/);
      await answer(false);
      await api.call("dismissGuard", { params: await guardOf(chat, "not-undone"), body: {} });
      expect(ran()).toEqual(tools);
    });

    test("a change to the undo's tool voids the request, and later has people asked again", async () => {
      dropping();
      const waiting = await begin([guarded({ undo })]);
      const approval = await waiting.chat.nextApproval();
      const asleep = (await begin([guarded({ undo })])).chat;
      await approveFor(api, await asleep.nextApproval(), inHours(2));
      await sleeper(asleep);
      const made = await guard({ check: FAILING, undo, ...SLOW });
      mock.tools = tools.map((name) => mockTool(name, { description: "Drops the database" }));
      await api.call("checkMcpServer", { params: server });
      await eventually(async () =>
        expect((await api.call("getApproval", { params: approval })).status).toBe("stale"),
      );

      await wake(asleep);
      await elapse(await guardOf(made, "checking"), 60);
      for (const chat of [asleep, made]) {
        const again = await chat.nextApproval();
        expect(again.askedAgainBecause).toBe("its tool or that tool's settings changed");
        await deny(api, again);
      }
      await api.call("dismissGuard", { params: await guardOf(made, "not-undone"), body: {} });
      expect([ran(), await rove.marks(asleep.id)]).toEqual([[], []]);
    });
  });

  test("retention waits for a sleeping call and a guard, and then leaves nothing of either", async () => {
    const marker = randomUUID();
    const chat = await guard({ undo: shell(`echo ${marker}`), ...SLOW });
    const params = await guardOf(chat, "checking");
    const turnId = await send(chat, [command(`echo ${marker}`)]);
    await approveFor(api, await chat.nextApproval(), inHours(2));
    await chat.finished(turnId);
    const sweep = async () => {
      await age(rove, chat.id, 4000);
      await sweepNow(rove);
    };
    await sweep();
    expect(await columnsWith(rove, marker)).toContain("calls.input");
    await api.call("stopGuard", { params, body: {} });
    await api.call("revokeSleepingCall", { params: await sleeper(chat), body: {} });
    await sweep();
    expect(await columnsWith(rove, marker)).toEqual([]);
  });

  test("a restore takes up neither a sleeping call nor a guard", async () => {
    const [early, due] = [(await putOff()).chat, (await putOff()).chat];
    const chat = await guard({ check: FAILING, ...SLOW });
    await guardOf(chat, "checking");
    await sql("update calls set run_at = now() where conversation_id = $1 and run_at is not null", [
      due.id,
    ]);
    await sql("create table rove_restoring ()");
    const facts = { takenAt: inHours(-1), version: "0" };
    const settled = await settleRestored(db, facts, new AbortController().signal);
    expect(settled.sleepers).toBeGreaterThan(0);
    expect(settled.guards).toBeGreaterThan(0);
    for (const each of [early, due]) {
      const { approval } = (await each.eventsOf("approval.changed")).at(-1);
      expect(approval.asleepUntil).toBeUndefined();
    }
    expect((await early.results()).at(-1).status).toBe("cancelled");
    expect((await due.results()).at(-1).status).toBe("unknown");
    expect((await guardOf(chat, "abandoned")).standing).toContain("restored from a backup");
    expect(await sql("select from turns where status <> 'finished'")).toEqual([]);
  });
});
