import { once } from "node:events";
import { request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { beforeAll, expect, test } from "vitest";
import { createClient } from "../../core/api/client.ts";
import { parseSettings } from "../../core/settings.ts";
import { connect, hasSearchAttributes } from "../../temporal/connection.ts";
import { approve, startChat, watch } from "../support/chat.ts";
import { command } from "../support/model-server.ts";
import { ADMIN, cleanups, eventually, freePort, type Rove, startRove } from "../support/rove.ts";

type Replica = Awaited<ReturnType<Rove["startReplica"]>>;

// The api's own machine offers no host level, so any that it describes is the workers'.
const API = { ROVE_ROLE: "api", ROVE_HOST_ACCESS: "false", ROVE_LINGER_SECONDS: "2" };
const WORKER = { ROVE_ROLE: "worker", ROVE_HOST_ACCESS: "true" };

let rove: Rove;
let apis: Pick<Replica, "url" | "api" | "start" | "stop">[];
let workers: Replica[];

beforeAll(async () => {
  rove = await startRove({ env: API });
  apis = [rove, await rove.startReplica(API)];
});

async function expectReadyWithNoWorker() {
  const health = await fetch(`${rove.url}/health`);
  expect(health.status).toBe(503);
  expect(await health.json()).toMatchObject({ ok: false, postgres: true, worker: false });
  expect(await rove.api.call("getReady")).toEqual({ ok: true });
}

test("with no worker, an api replica fails its health, stays ready and keeps a message for later", async () => {
  await expectReadyWithNoWorker();
  const chat = await startChat(rove);
  rove.model.script("Here now");
  const turnId = await chat.send("Anyone?");
  expect(rove.model.requests).toEqual([]);

  workers = [await rove.startReplica(WORKER), await rove.startReplica(WORKER)];
  await chat.finished(turnId);
  expect(await chat.answers()).toEqual(["Here now"]);
  expect(await rove.api.call("getHealth")).toMatchObject({ ok: true, worker: true });
});

test("an api replica describes commands by the workers' shell", async () => {
  const body = { tool: "run_command", input: { command: "uptime", access: "host" } };
  expect(await rove.api.call("checkPolicy", { body })).toMatchObject({ decision: "ask" });
});

test("a worker serves its health and metrics, and nothing else", async () => {
  const headers = { authorization: `Bearer ${rove.token}` };
  const paths = ["/health", "/ready", "/metrics", "/", "/api/conversations", "/temporal/"];
  const answers = await Promise.all(paths.map((path) => fetch(workers[0].url + path, { headers })));
  expect(answers.map(({ status }) => status)).toEqual([200, 200, 200, 404, 404, 404]);
});

test("a stopping api replica is not ready, ends its streams and finishes a request in flight", async () => {
  const chat = await startChat(rove);
  const viewer = await watch(apis[1].api, chat.id);
  const slow = request(`${apis[1].url}/api/conversations`, {
    method: "POST",
    headers: { authorization: `Bearer ${rove.token}`, "content-type": "application/json" },
  });
  slow.write("{");
  const answered = once(slow, "response");

  const stopped = apis[1].stop();
  await eventually(async () => expect((await fetch(`${apis[1].url}/ready`)).status).toBe(503));
  await eventually(() => expect(viewer.ended).toBe(true));
  slow.end("}");
  expect((await answered)[0].resume().statusCode).toBe(200);
  expect(await stopped).toBe(0);
  await apis[1].start();
});

test("a rolling restart of two and two fails no request, and loses and repeats no command", async () => {
  let isRolling = true;
  // A load balancer that goes by /ready alone, and never tries a request again.
  let healthy = apis;
  const balancing = (async () => {
    while (isRolling) {
      const answers = await Promise.allSettled(apis.map(({ api }) => api.call("getReady")));
      healthy = apis.filter((_, index) => answers[index].status === "fulfilled");
      await sleep(100);
    }
  })();
  let requests = 0;
  const api = new Proxy(rove.api, {
    get: (_, key) => healthy[requests++ % healthy.length].api[key],
  });
  const failures: unknown[] = [];
  const call = (...args) =>
    api.call(...args).catch((error) => {
      failures.push(error);
      throw error;
    });
  const balanced = { ...rove.api, call };

  rove.model.fallback = ({ messages }) => {
    const { role, content } = messages.at(-1);
    const label = /step-\d+/.exec(content)?.[0];
    return role === "user" ? { calls: [command(`sleep 0.5; echo ${label} >> marks.txt`)] } : "Done";
  };
  async function work() {
    const chat = await startChat({ api: balanced });
    const labels = [];
    while (isRolling) {
      labels.push(`step-${labels.length}`);
      const turnId = await chat.send(labels.at(-1));
      await approve(balanced, await chat.nextApproval());
      await chat.finished(turnId);
    }
    return { chat, labels };
  }
  const people = Promise.all([work(), work(), work()]);
  people.catch(() => {});

  for (const replica of [apis[0], workers[0], apis[1], workers[1]]) {
    expect(await replica.stop()).toBe(0);
    await replica.start();
    await eventually(() => expect(healthy).toHaveLength(2));
  }
  isRolling = false;
  await balancing;

  for (const { chat, labels } of await people) {
    expect(labels.length).toBeGreaterThan(1);
    expect(await rove.marks(chat.id)).toEqual(labels);
    expect((await chat.results()).map(({ status }) => status)).toEqual(
      labels.map(() => "succeeded"),
    );
    expect(await chat.answers()).toEqual(labels.map(() => "Done"));
  }
  expect(failures).toEqual([]);
}, 300_000);

test("once the workers have left, the api's health says so", async () => {
  await Promise.all(workers.map((worker) => worker.stop()));
  await expectReadyWithNoWorker();
  await Promise.all(apis.map((replica) => replica.stop()));
});

test("the setup link that one replica prints works on another", async () => {
  const first = await startRove({ setUp: false, env: { ...API, ROVE_SETUP_SECRET: "" } });
  const second = await first.startReplica(API);
  const setupSecret = await eventually(() => /#secret=(\w+)\n/.exec(first.log())[1]);
  const answer = await createClient(second.url).call("setUp", { body: { ...ADMIN, setupSecret } });
  expect(answer.recoveryKey).toMatch(/^rove_recovery/);
});

test("a first start waits for a Temporal that caches its search attributes, and an api replica outlasts it", async () => {
  const port = await freePort();
  const caching = "system.forceSearchAttributesCacheRefreshOnRead=false";
  const server = execa({
    reject: false,
  })`temporal server start-dev --headless --ip 127.0.0.1 --port ${port} --dynamic-config-value ${caching}`;
  cleanups.push(async () => server.kill("SIGKILL"));
  const address = `127.0.0.1:${port}`;
  await eventually(
    () => execa`temporal operator namespace describe --namespace default --address ${address}`,
  );
  const connection = await connect(address, parseSettings({}));
  cleanups.push(() => connection.close());
  expect(await hasSearchAttributes(connection, "default")).toBe(true);

  const { url, api } = await startRove({ env: { ...API, TEMPORAL_ADDRESS: address } });
  server.kill("SIGKILL");
  await server;
  expect(await (await fetch(`${url}/health`)).json()).toMatchObject({ temporal: false });
  expect(await api.call("getReady")).toEqual({ ok: true });
  expect(await api.call("setFreeze", { body: { frozen: true } })).toMatchObject({ frozen: true });
});
