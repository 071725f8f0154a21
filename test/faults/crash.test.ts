import { expect, test } from "vitest";
import { approve, startChat, watch } from "../support/chat.ts";
import { command, mark, silence } from "../support/model-server.ts";
import { processesWith } from "../support/process-list.ts";
import { eventually, startRove } from "../support/rove.ts";

const rove = await startRove();
const { api, model } = rove;

test("a pending approval survives kill -9 with its deadline, and exactly what was approved runs", async () => {
  const chat = await startChat(rove);
  model.fallback = ({ messages }) =>
    messages.at(-1)?.role === "tool" ? "Done." : { calls: [mark("second")] };
  model.script({ reasoning: "r1", calls: [mark("first")] });
  const turnId = await chat.send("Go");
  const approval = await chat.nextApproval();
  const queued = await chat.send("And then");

  await rove.kill();
  await rove.start();
  expect(await api.call("getApproval", { params: approval })).toEqual(approval);
  await approve(api, approval);
  expect((await chat.finished(turnId)).reason).toBe("answered");
  expect(await rove.marks(chat.id)).toEqual(["first"]);
  expect(model.requests[1]?.messages[2]?.reasoning_content).toBe("r1");
  expect((await chat.nextApproval()).turnId).toBe(queued);
  await chat.stop();
});

test("kill -9 in the middle of everything loses nothing and repeats nothing", async () => {
  const commands = [];
  for (const access of ["sandbox", "host"]) {
    const chat = await startChat(rove);
    const viewer = await watch(api, chat.id);
    const call = command("echo a >> marks.txt; echo begun; setsid sleep 71.5 & sleep 71.5", {
      access,
      timeoutSeconds: 90,
    });
    model.script({ calls: [call] });
    const turnId = await chat.send("Go");
    await approve(api, await chat.nextApproval());
    await eventually(() => expect(viewer.text("tool.output")).toBe("begun\n"));
    commands.push({ chat, turnId });
  }
  await eventually(async () => expect(await processesWith("sleep", "71.5")).toHaveLength(4));

  const streaming = await startChat(rove);
  const before = await watch(api, streaming.id);
  model.script({ text: ["alpha", silence] });
  const streamingTurn = await streaming.send("Stream");
  await eventually(() => expect(before.text()).toBe("alpha"));

  model.fallback = ({ messages }) =>
    messages.at(-1)?.content?.includes("[unknown]") ? { calls: [mark("a")] } : "alpha beta";
  const accepted = await startChat(rove);
  const acceptedTurn = await accepted.send("Just in time");
  await rove.kill();
  await eventually(async () => expect(await processesWith("sleep", "71.5")).toEqual([]));
  await rove.start();

  expect((await accepted.finished(acceptedTurn)).reason).toBe("answered");
  await streaming.finished(streamingTurn);
  expect(await streaming.answers()).toEqual(["alpha beta"]);
  for (const { chat } of commands) {
    // The model asks again, and that needs a person again.
    await chat.nextApproval();
    expect(await chat.results()).toEqual([
      { status: "unknown", output: expect.stringMatching(/^begun\nOutcome unknown/) },
    ]);
    expect(await rove.marks(chat.id)).toEqual(["a"]);
    await chat.stop();
  }
});

test("an approval goes stale, and says why, when the sandbox changes while it waits", async () => {
  const chat = await startChat(rove);
  model.script({ calls: [mark("a")] });
  const turnId = await chat.send("Go");
  const approval = await chat.nextApproval();
  await rove.kill();
  await rove.start({ ROVE_SANDBOX_PATHS: "/var/log" });
  await approve(api, approval);

  await chat.finished(turnId);
  expect(await chat.results()).toEqual([
    { status: "stale", output: expect.stringContaining("settings") },
  ]);
  expect((await api.call("getApproval", { params: approval })).status).toBe("stale");
  expect(await rove.marks(chat.id)).toEqual([]);
});

test("arguments that were changed in the database after approval do not run", async () => {
  const chat = await startChat(rove);
  model.script({ calls: [mark("approved")] });
  const turnId = await chat.send("Go");
  const approval = await chat.nextApproval();
  await rove.sql("update calls set input = $1 where id = $2", [
    mark("swapped").arguments,
    approval.callId,
  ]);
  await approve(api, approval);
  await chat.finished(turnId);
  expect(await chat.results()).toMatchObject([{ status: "stale" }]);
  expect(await rove.marks(chat.id)).toEqual([]);
});

test("a command's result is kept when Postgres drops every connection while it runs", async () => {
  const chat = await startChat(rove);
  const viewer = await watch(api, chat.id);
  model.script({ calls: [command("echo a >> marks.txt; echo begun; sleep 1.5; echo ended")] });
  const turnId = await chat.send("Go");
  await approve(api, await chat.nextApproval());
  await eventually(() => expect(viewer.text("tool.output")).toContain("begun"));
  await rove.sql(
    "select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()",
  );

  await chat.finished(turnId);
  expect(await chat.results()).toEqual([{ status: "succeeded", output: "begun\nended\n" }]);
  expect(await rove.marks(chat.id)).toEqual(["a"]);
  // A stream that may have missed a notification ends, so that its reader reconnects.
  await eventually(() => expect(viewer.ended).toBe(true));
});
