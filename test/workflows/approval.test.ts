import { expect, test } from "vitest";
import { createClient } from "../../core/api/client.ts";
import { approve, deny, startChat } from "../support/chat.ts";
import { mark } from "../support/model-server.ts";
import { eventually, signIn, startRove } from "../support/rove.ts";
import { connectTemporal } from "../support/temporal.ts";

const rove = await startRove();
const temporal = await connectTemporal();
const { api, model } = rove;

async function askForMark() {
  const chat = await startChat(rove);
  model.script({ calls: [mark("a")] });
  const turnId = await chat.send("Go");
  return { chat, turnId, approval: await chat.nextApproval() };
}

const running = (id: string) =>
  eventually(async () => {
    const handle = temporal.workflow.getHandle(id);
    expect((await handle.describe()).status.name).toBe("RUNNING");
    return handle;
  });

test("of many decisions at once, one wins, and the others are told who decided and when", async () => {
  const { chat, turnId, approval } = await askForMark();
  const web = createClient(rove.url, { cookie: await signIn(rove.url), origin: rove.url });
  const attempts = await Promise.allSettled(
    [web, api, web, api, web, api].map((client) => approve(client, approval)),
  );
  await chat.finished(turnId);
  await chat.ask("thanks");

  const [winner, ...otherWinners] = attempts.filter((each) => each.status === "fulfilled");
  expect(otherWinners).toEqual([]);
  const late = {
    status: 409,
    message: `This request was already approved by Admin at ${winner.value.decision?.at}.`,
  };
  for (const each of attempts)
    if (each.status === "rejected") expect(each.reason).toMatchObject(late);
  await expect(approve(api, approval)).rejects.toMatchObject(late);
  expect(await rove.marks(chat.id)).toEqual(["a"]);
  expect(await chat.results()).toHaveLength(1);
});

test("an approval after a denial runs nothing, and every view shows the denial and its author", async () => {
  const { chat, turnId, approval } = await askForMark();
  const denied = await deny(api, approval, "No\0 way");
  await expect(approve(api, approval)).rejects.toThrow("already denied by Admin");
  await chat.finished(turnId);

  expect(denied).toMatchObject({
    status: "denied",
    decision: { by: { name: "Admin" }, channel: "api", reason: "No␀ way" },
  });
  expect(await api.call("getApproval", { params: approval })).toEqual(denied);
  expect((await chat.eventsOf("approval.changed")).at(-1)?.approval).toEqual(denied);
  expect(await rove.marks(chat.id)).toEqual([]);
});

test("a decision on another digest decides nothing", async () => {
  const { chat, approval } = await askForMark();
  await expect(approve(api, { ...approval, digest: "0".repeat(64) })).rejects.toMatchObject({
    status: 409,
  });
  expect(await chat.nextApproval()).toEqual(approval);
});

test("a forged signal approves nothing", async () => {
  const { chat, approval } = await askForMark();
  const handle = await running(`approval-${approval.id}`);
  const count = async (field: string) =>
    (await handle.fetchHistory()).events?.filter((event) => event[field]).length;
  await eventually(async () => expect(await count("timerStartedEventAttributes")).toBe(1));
  await handle.signal("wake", { decision: "approve", digest: approval.digest });
  await eventually(async () => expect(await count("timerStartedEventAttributes")).toBe(2));
  expect(await chat.nextApproval()).toEqual(approval);
  expect(await rove.marks(chat.id)).toEqual([]);
});

test("a decision after the deadline loses, even before the workflow's timer has fired", async () => {
  const { chat, turnId, approval } = await askForMark();
  await rove.sql("update approvals set expires_at = now() where id = $1", [approval.id]);
  await expect(approve(api, approval)).rejects.toThrow("expired");
  await chat.finished(turnId);
  expect(await rove.marks(chat.id)).toEqual([]);
});

test("an expired approval runs nothing, and the model is told", async () => {
  const brief = await startRove({ env: { ROVE_APPROVAL_SECONDS: "1" } });
  const chat = await startChat(brief);
  brief.model.script({ calls: [mark("a"), mark("b")] });
  expect((await chat.ask("Go")).reason).toBe("answered");
  expect((await chat.results()).map(({ status }) => status)).toEqual(["expired", "expired"]);
  expect(brief.model.requests[1]?.messages.at(-1)?.content).toContain("[expired]");
  expect((await chat.ask("hello")).reason).toBe("answered");
  expect(await brief.marks(chat.id)).toEqual([]);
});

test("workflows can be found by conversation, and all of them end when the turn is stopped", async () => {
  const { chat, turnId, approval } = await askForMark();
  const list = async () => {
    const found = await Array.fromAsync(
      temporal.workflow.list({ query: `RoveConversation = '${chat.id}'` }),
    );
    return found.map(({ workflowId, status }) => `${workflowId} ${status.name}`).sort();
  };
  await eventually(async () =>
    expect(await list()).toEqual([`approval-${approval.id} RUNNING`, `turn-${turnId} RUNNING`]),
  );
  await chat.stop();
  await eventually(async () =>
    expect(await list()).toEqual([`approval-${approval.id} COMPLETED`, `turn-${turnId} COMPLETED`]),
  );
});

test("reconcile, on its schedule, makes up for a lost signal and a terminated workflow", async () => {
  const unsignalled = await askForMark();
  const terminated = await askForMark();
  const waiting = await running(`approval-${unsignalled.approval.id}`);
  await eventually(async () =>
    expect((await waiting.fetchHistory()).events?.at(-1)?.timerStartedEventAttributes).toBeTruthy(),
  );
  await rove.sql(
    "insert into votes (approval_id, person_id, channel) select $1, id, 'api' from people",
    [unsignalled.approval.id],
  );
  await rove.sql("update approvals set status = 'approved', settled_at = now() where id = $1", [
    unsignalled.approval.id,
  ]);
  await running(`approval-${terminated.approval.id}`);
  await temporal.workflow.getHandle(`turn-${terminated.turnId}`).terminate();
  await approve(api, terminated.approval);

  const [{ id }] = await rove.sql("select id from installation");
  for (const { chat, turnId } of [unsignalled, terminated]) {
    await eventually(async () => {
      await temporal.schedule.getHandle(`rove-${id}-reconcile`).trigger("SKIP");
      expect(await chat.eventsOf("turn.finished")).toMatchObject([{ turnId, reason: "answered" }]);
    });
    expect(await rove.marks(chat.id)).toEqual(["a"]);
  }
});
