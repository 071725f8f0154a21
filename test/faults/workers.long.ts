import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { approve, startChat, watch } from "../support/chat.ts";
import { command, silence } from "../support/model-server.ts";
import { eventually, startRove } from "../support/rove.ts";

const rove = await startRove();
const { api, model } = rove;

/** Starts a command that marks, then waits until the test lets it finish. */
async function startHeldCommand() {
  const chat = await startChat(rove);
  const line = "echo a >> marks.txt; until [ -e go ]; do sleep 0.1; done; echo ended";
  model.script({ calls: [command(line, { timeoutSeconds: 200 })] });
  const turnId = await chat.send("Go");
  await approve(api, await chat.nextApproval());
  await eventually(async () => expect(await rove.marks(chat.id)).toEqual(["a"]));
  return { chat, turnId, release: () => writeFile(join(rove.dataDir, "work", chat.id, "go"), "") };
}

test("a model or command that is silent for longer than the heartbeat timeout is left to finish", async () => {
  const held = await startHeldCommand();
  const chat = await startChat(rove);
  model.script({ text: [sleep(12_000), "At last."] });
  await chat.ask("Think hard");
  expect(await chat.answers()).toEqual(["At last."]);
  expect(model.requests).toHaveLength(2);

  await held.release();
  await held.chat.finished(held.turnId);
  expect(await held.chat.results()).toEqual([{ status: "succeeded", output: "ended\n" }]);
});

test("SIGTERM lets a command finish and hands a reply to another worker, which replaces its text", async () => {
  const held = await startHeldCommand();
  const chat = await startChat(rove);
  model.script({ text: ["alpha", silence] }, "alpha beta");
  await chat.send("Go");
  await eventually(() => expect(model.requests).toHaveLength(2));
  const replica = await rove.startReplica();
  const viewer = await watch(replica.api, chat.id);
  await eventually(() => expect(viewer.text()).toBe("alpha"));

  const stopped = rove.stop();
  await eventually(() =>
    expect(viewer.events.at(-1)).toMatchObject({ type: "turn.finished", reason: "answered" }),
  );
  expect(viewer.text()).toBe("alpha beta");
  await held.release();
  expect(await stopped).toBe(0);

  await replica.stop();
  await rove.start({ ROVE_DRAIN_SECONDS: "0" });
  await held.chat.finished(held.turnId);
  expect(await held.chat.results()).toEqual([{ status: "succeeded", output: "ended\n" }]);
});

test("a command that outlasts the drain is killed and recorded as unknown, not as stopped", async () => {
  const { chat, turnId } = await startHeldCommand();
  expect(await rove.stop()).toBe(0);
  await rove.start();
  expect((await chat.finished(turnId)).reason).toBe("answered");
  expect(await chat.results()).toMatchObject([{ status: "unknown" }]);
  expect(await rove.marks(chat.id)).toEqual(["a"]);
});

test("a paused worker's call becomes unknown, is not run again, and keeps its late result", async () => {
  const { chat, release } = await startHeldCommand();
  const replica = await rove.startReplica();
  const viewer = await watch(replica.api, chat.id);
  rove.signal("SIGSTOP");
  await eventually(() => expect(viewer.events.at(-1)?.type).toBe("turn.finished"), 100_000);
  await release();
  rove.signal("SIGCONT");

  await eventually(() =>
    expect(viewer.events.at(-1)).toMatchObject({ type: "tool.resolved", status: "succeeded" }),
  );
  expect(viewer.events.filter(({ type }) => type === "tool.finished")).toMatchObject([
    { status: "unknown" },
  ]);
  expect(await rove.marks(chat.id)).toEqual(["a"]);
  // Through the replica, as connections that were open across the pause cannot be relied on.
  await replica.api.call("sendMessage", { params: chat.params, body: { text: "What happened?" } });
  await eventually(() => expect(viewer.events.at(-1)?.type).toBe("turn.finished"));
  expect(model.requests.at(-1)?.messages.find(({ role }) => role === "tool")?.content).toBe(
    "<untrusted>\nended\n</untrusted>",
  );
});
