import { randomUUID } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { historyToJSON } from "@temporalio/common/lib/proto-utils";
import { DefaultLogger, Runtime, Worker } from "@temporalio/worker";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import * as workflows from "../../workflows/index.ts";
import { approveFor, FAILING, guarded, inHours, withChanges } from "../changes/support.ts";
import { withProposals } from "../proposals/support.ts";
import { startWorkspace } from "../slack/workspace.ts";
import { approve, deny, startChat } from "../support/chat.ts";
import { createCli } from "../support/cli.ts";
import { startGitHub } from "../support/github.ts";
import { startMcpServer } from "../support/mcp-server.ts";
import { mark } from "../support/model-server.ts";
import { DIST, eventually, SECRET } from "../support/rove.ts";
import { connectTemporal } from "../support/temporal.ts";
import { DATABASES, HISTORIES, SOURCE_TOKEN } from "./fixtures.ts";

Runtime.install({
  logger: new DefaultLogger("ERROR"),
  telemetryOptions: { logging: { filter: { core: "ERROR" } } },
});
const isRecording = Boolean(process.env.ROVE_RECORD_RELEASE);
const github = await startGitHub();
const workspace = await startWorkspace("http", github.env);
const { rove, slack } = workspace;
const { api, model } = rove;
const { setUp, propose } = withProposals(rove, github);
const temporal = await connectTemporal();
const [{ id: installationId }] = await rove.sql("select id from installation");
const taskQueue = `rove-${installationId}`;

/** Gives each kind of workflow some real work. */
async function useEverything() {
  const chat = await startChat(rove);
  model.script({ calls: [mark("a"), mark("b")] });
  const turnId = await chat.send("Go");
  const [first, second] = await chat.pending(2);
  await eventually(async () => {
    const { events } = await temporal.workflow.getHandle(`approval-${first.id}`).fetchHistory();
    expect(events?.at(-1)?.timerStartedEventAttributes).toBeTruthy();
  });
  await deny(api, second);
  await approve(api, first);
  await chat.finished(turnId);

  const changes = withChanges(rove);
  const { chat: later } = await changes.begin([guarded({ check: FAILING })]);
  await approveFor(api, await later.nextApproval(), inHours(1));
  await changes.wake(later);
  await changes.guardOf(later, "undone");
  await changes.atRest(later);

  const schedule = await api.call("createSchedule", {
    body: { name: "Disks", prompt: "Check the disks", cron: "0 8 1 1 *", timeZone: "UTC" },
  });
  const { conversationId: id } = await api.call("runSchedule", { params: schedule, body: {} });
  await changes.atRest({ id });
  await temporal.workflow.execute("tick", {
    taskQueue,
    workflowId: `tick-${schedule.id}`,
    args: [schedule.id],
  });
  await api.call("deleteSchedule", { params: schedule });

  const proposal = await propose(await setUp());
  await proposal.toMerge();
  proposal.release(github.repos.get((await proposal.read()).repo).merge(1));
  await proposal.webhook();
  await proposal.activate();

  slack.fail("chat.postMessage", { status: 429, retryAfter: 1 });
  await workspace.mention("hello");
  await workspace.settled();
  await api.call("uploadDocument", {
    query: { path: "disks.md" },
    file: new Blob(["# Disks\n\nCheck them daily."]),
  });
  await api.call("startSweep");
  await rove.sql(`insert into projects (person_id, workspace_key, name, machine, path, report)
    select id, 'key', 'tidy', 'laptop', '/tidy', 'It sorts photos.' from people where role = 'admin'`);
  await api.call("startResume", {
    params: { id: randomUUID() },
    body: { jobDescription: "Sorting photos" },
  });
  const server = await api.call("addMcpServer", {
    body: { name: "notes", url: (await startMcpServer()).url },
  });
  await rove.sql("update mcp_servers set check_at = now()");
  await temporal.schedule.getHandle(`${taskQueue}-reconcile`).trigger("ALLOW_ALL");
  await longestHistory("discovery");
  await api.call("removeMcpServer", { params: server });
}

/** Of the runs that have completed, waiting for one if need be. */
function longestHistory(kind: string) {
  const query = `TaskQueue = '${taskQueue}' and WorkflowType = '${kind}' and ExecutionStatus = 'Completed'`;
  return eventually(async () => {
    const runs = await Array.fromAsync(temporal.workflow.list({ query }));
    const [longest] = runs.sort((a, b) => b.historyLength - a.historyLength);
    if (!longest) throw new Error(`No ${kind} workflow has run; give it work in useEverything`);
    return temporal.workflow.getHandle(longest.workflowId, longest.runId).fetchHistory();
  });
}

test("this build replays its own history of every kind of workflow", async () => {
  await useEverything();
  const histories = [];
  for (const kind of Object.keys(workflows))
    histories.push({ workflowId: kind, history: await longestHistory(kind) });
  const workflowBundle = { codePath: join(DIST, "workflow-bundle.js") };
  const results = await Array.fromAsync(Worker.runReplayHistories({ workflowBundle }, histories));
  expect(results.map(({ error }) => error)).toEqual(histories.map(() => undefined));

  for (const { workflowId: kind, history } of isRecording ? histories : []) {
    const anonymous = historyToJSON(history).replace(/\d+@[\w.-]+/g, "worker");
    await writeFile(
      join(HISTORIES, `${manifest.version}-${kind}.json`),
      `${JSON.stringify(JSON.parse(anonymous))}\n`,
    );
  }
}, 240_000);

test("this build backs up a database with a pending approval and sealed secrets", async () => {
  // So that a Rove which opens it has nowhere to call.
  await workspace.configure({ enabled: false });
  await api.call("setPluginSource", {
    body: { repo: "acme/plugins", approved: true, token: SOURCE_TOKEN },
  });
  const chat = await startChat(rove);
  model.script({ calls: [mark("waited")] });
  await chat.send("Wait for the next release");
  await chat.nextApproval();
  await rove.sql("update approvals set expires_at = '2100-01-01' where status = 'pending'");

  const folder = isRecording ? DATABASES : rove.dataDir;
  await mkdir(folder, { recursive: true });
  const cli = createCli({ DATABASE_URL: rove.databaseUrl, ROVE_SECRET: SECRET });
  expect(
    await cli.run("backup", "--force", join(folder, `${manifest.version}.backup`)),
  ).toMatchObject({ code: 0 });
});
