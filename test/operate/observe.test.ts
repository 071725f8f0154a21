import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { waitedMs } from "../../cli/serve/observe/metrics.ts";
import { countStuckJobs } from "../../temporal/inspect.ts";
import { startWorkspace } from "../slack/workspace.ts";
import { approve, deny, startChat } from "../support/chat.ts";
import { command, mark } from "../support/model-server.ts";
import { ADMIN, cleanups, DIST, eventually, MODEL_KEY, SECRET, signIn } from "../support/rove.ts";
import { connectTemporal } from "../support/temporal.ts";
import { startCollector } from "./collector.ts";

const SCRAPE_TOKEN = "a-scrape-token-of-more-than-32-characters";
const COLLECTOR_KEY = "the-collectors-key";

const collector = await startCollector(COLLECTOR_KEY);
const workspace = await startWorkspace("socket", {
  ROVE_LOG_LEVEL: "debug",
  ROVE_METRICS_TOKEN: SCRAPE_TOKEN,
  OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
  OTEL_EXPORTER_OTLP_HEADERS: `Authorization=Bearer%20${COLLECTOR_KEY}`,
});
const { rove, slack } = workspace;
const { api, model } = rove;
const replica = await rove.startReplica({ ROVE_ROLE: "api" });

const asScraper = (url: string, token = SCRAPE_TOKEN) =>
  fetch(url, { headers: { authorization: `Bearer ${token}` } });

async function scrape({ url } = replica) {
  const lines = (await (await asScraper(`${url}/metrics`)).text()).trim().split("\n");
  const samples = lines.filter((line) => !line.startsWith("#")).map((line) => line.split(" "));
  return Object.fromEntries(samples.map(([series, value]) => [series, Number(value)]));
}

const logged = () =>
  `${rove.log()}${replica.log()}`
    .split("\n")
    .filter((line) => line.startsWith("{"))
    .map((line) => JSON.parse(line));

test("a turn is one trace across processes, and its wait for a person is no part of its latency", async () => {
  const chat = await startChat(replica);
  model.script({ calls: [mark("a")] });
  const turnId = await chat.send("Go");
  const approval = await chat.nextApproval();
  await rove.sql(`update turns set created_at = created_at - interval '10 minutes';
    update approvals set created_at = created_at - interval '10 minutes', asked_at = asked_at - interval '10 minutes'`);
  const waiting = await scrape();
  expect(waiting).toMatchObject({
    rove_pending_approvals: 1,
    rove_running_turns: 1,
    rove_workers: 1,
    rove_temporal_up: 1,
    rove_turn_duration_seconds_count: 0,
  });
  expect(waiting.rove_oldest_approval_seconds).toBeGreaterThanOrEqual(600);
  await approve(replica.api, approval);
  await chat.finished(turnId);

  await eventually(() =>
    expect(
      collector
        .traceOf(turnId)
        .map(({ name }) => name)
        .sort(),
    ).toEqual([
      "POST /api/approvals/:id/decision",
      "POST /api/conversations/:id/messages",
      ...["approval", "model", "model", "tool", "turn"],
    ]),
  );
  const spans = collector.traceOf(turnId);
  const { turn, tool, approval: wait } = Object.fromEntries(spans.map((span) => [span.name, span]));
  expect(spans.filter(({ parentId }) => parentId !== turn.spanId)).toEqual([turn]);
  expect(new Set(spans.map(({ resource }) => resource["service.instance.id"])).size).toBe(2);
  expect(turn).toMatchObject({
    parentId: undefined,
    resource: { "service.name": "rove" },
    attributes: { "rove.status": "answered", "rove.conversation.id": chat.id },
  });
  expect(tool.attributes).toEqual({
    "rove.call.id": approval.callId,
    "gen_ai.tool.name": "run_command",
    "rove.status": "succeeded",
  });
  expect(wait.attributes["rove.status"]).toBe("approved");
  const moments = [turn.start, wait.start, wait.end, tool.start, tool.end, turn.end];
  expect(moments).toEqual(moments.toSorted());

  for (const server of [rove, replica]) {
    await eventually(async () =>
      expect(await scrape(server)).toMatchObject({
        'rove_turns_total{reason="answered"}': 1,
        'rove_calls_total{status="succeeded"}': 1,
        'rove_turn_duration_seconds_bucket{le="320"}': 1,
        'rove_approval_wait_seconds_bucket{le="320"}': 0,
        'rove_approval_wait_seconds_bucket{le="+Inf"}': 1,
        rove_oldest_approval_seconds: 0,
      }),
    );
  }
});

test("at debug, the log and the traces tell what happened by id, and hold no text or secret", async () => {
  const chat = await startChat(rove);
  const calls = [
    command("echo MARKER-command; exit 3"),
    command("echo MARKER-denied"),
    { name: "MARKER-tool", arguments: {} },
  ];
  model.script(
    { reasoning: "MARKER-reasoning", text: "MARKER-reply", calls },
    { error: { status: 400, body: { message: "MARKER-provider" } } },
  );
  const turnId = await chat.send("MARKER-message");
  const [first, second] = await chat.pending(2);
  await deny(api, second, "MARKER-reason");
  await approve(api, first);
  expect((await chat.finished(turnId)).reason).toBe("failed");

  model.script("MARKER-answer");
  await workspace.shown(await workspace.mention("MARKER-mention"), "MARKER-answer");
  // Postgres's own error quotes the row.
  await rove.sql("alter table messages add constraint refusing check (text <> 'MARKER-row')");
  await expect(chat.send("MARKER-row")).rejects.toMatchObject({ status: 500 });
  await expect(
    signIn(rove.url, { email: "MARKER@example.com", password: "MARKER-password" }),
  ).rejects.toThrow();
  for (const path of [
    "/MARKER-page?q=MARKER",
    "/api/MARKER",
    "/api/conversations/MARKER/events",
    "/api/%MARKER",
  ])
    await fetch(rove.url + path, {
      headers: { "user-agent": "MARKER", authorization: "Bearer MARKER" },
    });
  await api.call("searchKnowledge", { query: { q: "MARKER-query" } });

  const expected = [
    { level: "info", msg: "request", method: "GET", route: "/api/knowledge/search", status: 200 },
    {
      level: "info",
      msg: "request",
      route: "/api/conversations/:id/messages",
      status: 202,
      turnId,
    },
    { level: "info", msg: "approval.settled", callId: second.callId, status: "denied" },
    {
      level: "info",
      msg: "call.finished",
      callId: first.callId,
      conversationId: chat.id,
      status: "failed",
    },
    { level: "info", msg: "turn.finished", turnId, reason: "failed" },
    { level: "info", msg: "turn.finished", channel: "slack" },
    { level: "info", msg: "sign-in.failed" },
    { level: "error", msg: "A request failed" },
  ];
  await eventually(() => {
    for (const line of expected) expect(logged()).toContainEqual(expect.objectContaining(line));
    expect(collector.traceOf(turnId)).toContainEqual(
      expect.objectContaining({ name: "turn", hasFailed: true }),
    );
  });
  const everything = [
    rove.log(),
    replica.log(),
    collector.received(),
    JSON.stringify(await scrape()),
  ].join();
  const secrets = [
    SECRET,
    MODEL_KEY,
    SCRAPE_TOKEN,
    COLLECTOR_KEY,
    rove.token,
    ADMIN.password,
    ADMIN.email,
    slack.botToken,
    slack.appToken,
  ];
  expect(everything).not.toMatch(/marker/i);
  expect(secrets.filter((secret) => everything.includes(secret))).toEqual([]);
});

test("what a library prints is left out, and a crash is logged without its message", async () => {
  const script = `import { createLog } from ${JSON.stringify(join(DIST, "cli/serve/observe/log.js"))};
    createLog({ ROVE_LOG_LEVEL: "debug" });
    console.warn("invalid json:", "MARKER");
    setTimeout(() => Promise.reject(new TypeError("MARKER")));`;
  const { all, exitCode } = await execa(process.execPath, ["--input-type=module"], {
    input: script,
    all: true,
    reject: false,
  });
  expect(all).not.toContain("MARKER");
  expect(all.split("\n").map((line) => JSON.parse(line))).toMatchObject([
    { level: "debug" },
    { level: "error", error: { type: "TypeError" } },
  ]);
  expect(exitCode).toBe(1);
});

test("the scrape token opens the metrics and nothing else", async () => {
  const statuses = await Promise.all([
    asScraper(`${rove.url}/metrics`),
    asScraper(`${rove.url}/metrics`, rove.token),
    asScraper(`${rove.url}/metrics`, `${SCRAPE_TOKEN}x`),
    fetch(`${rove.url}/metrics`),
    asScraper(`${rove.url}/api/me?/metrics`),
    asScraper(`${rove.url}/api/audit`),
  ]);
  expect(statuses.map(({ status }) => status)).toEqual([200, 200, 401, 401, 401, 401]);
});

test("the manual and its alert rules name exactly the metrics that there are", async () => {
  const namesIn = (text: string) =>
    new Set(text.match(/\brove_\w+/g)?.map((name) => name.replace(/_(bucket|sum|count)$/, "")));
  const manual = await readFile(join(DIST, "../docs/operating.md"), "utf8");
  expect(namesIn(manual)).toEqual(namesIn(await (await api.open("getMetrics")).text()));
});

test("unsent posts and unerased content show with their age, but not content under a hold", async () => {
  await workspace.settled();
  const chat = await startChat(rove);
  await chat.ask("hello");
  expect(await scrape()).toMatchObject({ rove_delivery_backlog: 0, rove_retention_lag_seconds: 0 });
  await rove.sql("update conversations set updated_at = now() - interval '16 days' where id = $1", [
    chat.id,
  ]);
  expect((await scrape()).rove_retention_lag_seconds / 86_400).toBeCloseTo(2, 1);
  await api.call("placeHold", {
    body: { scope: "conversation", target: chat.id, reason: "A case" },
  });
  expect((await scrape()).rove_retention_lag_seconds).toBe(0);

  await rove.sql(
    `insert into deliveries (conversation_id, connection, destination, kind, payload, created_at, due_at)
     values ($1, 'slack', 'C_OPS', 'notice', '{}', now() - interval '2 days', now() + interval '1 hour')`,
    [chat.id],
  );
  const late = await scrape();
  expect(late.rove_delivery_backlog).toBe(1);
  expect(late.rove_oldest_delivery_seconds / 86_400).toBeCloseTo(2, 1);
});

test("a workflow of any kind that no worker takes is stuck, and one that sleeps is not", async () => {
  const temporal = await connectTemporal();
  const [{ id }] = await rove.sql("select id from installation");
  const [{ conversation_id }] = await rove.sql(
    "select conversation_id from deliveries where finished_at is null",
  );
  const on = (taskQueue: string) => ({
    connection: temporal.connection,
    namespace: "default",
    taskQueue,
  });
  const unserved = `rove-${randomUUID()}`;
  for (const kind of ["delivery", "delivery", "proposal"]) {
    const workflow = await temporal.workflow.start(kind, {
      workflowId: randomUUID(),
      taskQueue: unserved,
    });
    cleanups.push(() => workflow.terminate());
  }
  const sleeper = await temporal.workflow.start("delivery", {
    workflowId: randomUUID(),
    taskQueue: `rove-${id}`,
    args: [conversation_id],
  });
  cleanups.push(() => sleeper.terminate());

  const later = () => Date.now() + 60_000;
  await eventually(async () => {
    expect(await countStuckJobs(on(unserved), later())).toEqual({ delivery: 2, proposal: 1 });
    expect((await sleeper.fetchHistory()).events?.at(-1)?.timerStartedEventAttributes).toBeTruthy();
    expect(await countStuckJobs(on(`rove-${id}`), later())).toEqual({});
  });
  expect(await countStuckJobs(on(unserved))).toEqual({});
});

test("a collector that refuses traces is logged, and holds up no turn", async () => {
  collector.isDown = true;
  expect((await (await startChat(rove)).ask("hello")).reason).toBe("answered");
  await eventually(() =>
    expect(logged()).toContainEqual(
      expect.objectContaining({ level: "warn", msg: "Traces were not delivered" }),
    ),
  );
});

test("time that approvals wait side by side counts once", async () => {
  const waits = fc.array(
    fc.tuple(fc.nat(50), fc.nat(20)).map(([startMs, ms]) => ({ startMs, endMs: startMs + ms })),
  );
  await fc.assert(
    fc.asyncProperty(waits, async (all) => {
      const ticks = all.flatMap(({ startMs, endMs }) =>
        Array.from({ length: endMs - startMs }, (_, n) => startMs + n),
      );
      expect(waitedMs(all)).toBe(new Set(ticks).size);
    }),
  );
});
