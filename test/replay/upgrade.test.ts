import { cp, mkdtemp, readdir, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DefaultLogger, Runtime, Worker } from "@temporalio/worker";
import { execa } from "execa";
import { expect, test } from "vitest";
import * as workflows from "../../workflows/index.ts";
import { approve, startChat } from "../support/chat.ts";
import { mark } from "../support/model-server.ts";
import { cleanups, DIST, eventually, startRove } from "../support/rove.ts";
import { connectTemporal } from "../support/temporal.ts";
import { HISTORIES } from "./fixtures.ts";

Runtime.install({
  logger: new DefaultLogger("ERROR"),
  telemetryOptions: { logging: { filter: { core: "ERROR" } } },
});
const rove = await startRove();
const temporal = await connectTemporal();
const { api, model } = rove;

/** A copy of this build whose approval workflow has gained an activity, with no `patched` guard. */
async function buildUnguardedChange(): Promise<string> {
  const root = await mkdtemp(join(tmpdir(), "rove-next-"));
  cleanups.push(() => rm(root, { recursive: true }));
  const dist = join(root, "dist");
  await cp(DIST, dist, { recursive: true });
  await symlink(join(DIST, "../node_modules"), join(root, "node_modules"));
  const file = join(dist, "workflows/approval.js");
  const source = (await readFile(file, "utf8")).replace("for (;;)", "await added(); for (;;)");
  await writeFile(file, `import { clearLapsed as added } from "./activities.js";\n${source}`);
  await execa(process.execPath, [join(dist, "temporal/bundle.js")]);
  return dist;
}

const nextBuild = await buildUnguardedChange();

async function replayFailures(dist: string): Promise<string[]> {
  const histories = [];
  for (const name of await readdir(HISTORIES)) {
    histories.push({
      workflowId: name,
      history: JSON.parse(await readFile(join(HISTORIES, name), "utf8")),
    });
  }
  expect(histories.length).toBeGreaterThan(0);
  const workflowBundle = { codePath: join(dist, "workflow-bundle.js") };
  const results = await Array.fromAsync(Worker.runReplayHistories({ workflowBundle }, histories));
  return results.flatMap(({ workflowId, error }) => (error ? [workflowId] : []));
}

async function waitingApproval(chat) {
  const approvals = await chat.pending(1);
  for (const { id } of approvals) {
    await eventually(async () => {
      const { events } = await temporal.workflow.getHandle(`approval-${id}`).fetchHistory();
      expect(events?.at(-1)?.timerStartedEventAttributes).toBeTruthy();
    });
  }
  return approvals;
}

test("there is a saved history of every kind of workflow", async () => {
  const saved = (await readdir(HISTORIES)).map((name) => /(\w+)\.json$/.exec(name)?.[1]);
  expect(saved).toEqual(expect.arrayContaining(Object.keys(workflows)));
});

test("the saved histories of every release replay on this build", async () => {
  expect(await replayFailures(DIST)).toEqual([]);
});

test("that replay fails on an unguarded change", async () => {
  expect(await replayFailures(nextBuild)).toContain("0.1.0-approval.json");
});

test("an approval that was waiting finishes even on a build with an unguarded change", async () => {
  const chat = await startChat(rove);
  model.script({ calls: [mark("a")] });
  const turnId = await chat.send("Go");
  const [approval] = await waitingApproval(chat);
  await rove.stop();
  await rove.start({}, nextBuild);
  await approve(api, approval);

  const [{ id }] = await rove.sql("select id from installation");
  await eventually(async () => {
    await temporal.schedule.getHandle(`rove-${id}-reconcile`).trigger("SKIP");
    expect(await chat.eventsOf("turn.finished")).toMatchObject([{ turnId, reason: "answered" }]);
  });
  expect(await rove.marks(chat.id)).toEqual(["a"]);
});

test("a stuck turn shows in health and metrics, and Stop ends it without losing the conversation", async () => {
  const chat = await startChat(rove);
  await chat.ask("Remember this");
  // A workflow on a queue that no worker serves holds the turn's id and never moves.
  const turnId = crypto.randomUUID();
  const stuck = await temporal.workflow.start("turn", {
    workflowId: `turn-${turnId}`,
    taskQueue: "nobody",
  });
  cleanups.push(() => stuck.terminate());
  await rove.sql(
    "insert into turns (id, conversation_id, author_id, channel, status, moved_at) select $1, $2, id, 'api', 'running', now() - interval '3 minutes' from people",
    [turnId, chat.id],
  );
  await eventually(async () =>
    expect(await api.call("getHealth")).toMatchObject({ ok: true, stuckTurns: 1 }),
  );
  expect(await (await api.open("getMetrics")).text()).toContain("\nrove_stuck_turns 1\n");

  await chat.stop();
  expect(await (await api.open("getMetrics")).text()).toContain("\nrove_stuck_turns 0\n");
  await chat.ask("hello");
  expect(model.requests.at(-1)?.messages[1]?.content).toBe("Remember this");
});
