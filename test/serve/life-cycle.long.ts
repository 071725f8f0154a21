/** One data folder through its life. Each test leaves Rove set up, and the next starts it if need be. */
import { readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Client } from "../../core/api/client.ts";
import { approve, startChat } from "../support/chat.ts";
import { command, mark, startModelServer } from "../support/model-server.ts";
import { cleanups, eventually, freePort } from "../support/rove.ts";
import {
  followSetupLink,
  launch,
  readMarks,
  SERVE,
  survivors,
  temporaryFolder,
} from "./embedded-rove.ts";

const model = await startModelServer();
cleanups.push(model.close);
const dataDir = join(await temporaryFolder(), "data");
const env = {
  PORT: String(await freePort()),
  ROVE_DATA_DIR: dataDir,
  OPENAI_BASE_URL: model.baseUrl,
  OPENAI_MODEL: model.model,
  ROVE_HOST_ACCESS: "true",
};

let rove: ReturnType<typeof launch> | undefined;
let api: Client | undefined;

async function start() {
  if (rove?.child.exitCode !== null || rove.child.signalCode) rove = launch(SERVE, env);
  await rove.running();
  api ??= await followSetupLink(await rove.setupLink());
  return { ...rove, api };
}

async function askToRun(call = mark("a")) {
  const server = await start();
  model.script({ calls: [call] }, "Done.");
  const chat = await startChat(server);
  const turnId = await chat.send("Go");
  const approval = await chat.nextApproval();
  return { server, chat, turnId, approval, marks: () => readMarks(dataDir, chat.id) };
}

test("of two first starts at once, one runs and the other gets a sentence", async () => {
  const both = [launch(SERVE, env), launch(SERVE, env)];
  const loser = await Promise.race(both.map(({ ended }) => ended));
  expect(loser).toEqual({
    exitCode: 1,
    stdout: "",
    stderr: `Rove is already running on ${dataDir}; stop it, or set ROVE_DATA_DIR and PORT to run a second one.\n`,
  });
  rove = both.find(({ child }) => child.exitCode === null);
  const link = await rove?.setupLink();
  expect((await fetch(new URL("/health", link))).status).toBe(200);
  expect((await stat(dataDir)).mode & 0o777).toBe(0o700);
  expect((await stat(join(dataDir, "secret"))).mode & 0o777).toBe(0o600);
});

test("a server whose launcher is gone ends at once, and its setup link stays good", async () => {
  const first = rove ?? launch(SERVE, env);
  const link = await first.setupLink();
  const children = await first.descendants();
  first.child.disconnect();
  await first.ended;
  await eventually(async () => expect(await survivors(children)).toEqual([]));

  rove = launch(SERVE, env);
  expect((await rove.setupLink()).href).toBe(link.href);
});

test("after kill -9, the next start ends the leftovers and the approval runs once", async () => {
  const { server, chat, turnId, approval, marks } = await askToRun();
  const children = await server.descendants();
  server.signalGroup("SIGKILL");
  await server.ended;
  expect(await survivors(children)).not.toEqual([]);

  const next = await start();
  expect(await survivors(children)).toEqual([]);
  expect(next.printed.stdout).not.toContain("/setup");
  expect(await chat.nextApproval()).toEqual(approval);
  await approve(next.api, approval);
  expect(await chat.finished(turnId)).toMatchObject({ reason: "answered" });
  expect(await marks()).toEqual(["a"]);
});

test("case 5a: an approval given while Temporal is down is stored, and runs once later", async () => {
  const { server, chat, turnId, approval, marks } = await askToRun();
  const temporal = (await server.descendants()).find(({ command }) => /start-dev/.test(command));
  // Frozen first, or Rove would have it back before the click.
  process.kill(Number(temporal?.pid), "SIGSTOP");
  const deciding = approve(server.api, approval);
  await eventually(async () => {
    const stored = await server.api.call("getApproval", { params: { id: approval.id } });
    expect(stored.status).toBe("approved");
  });
  expect(await marks()).toEqual([]);

  process.kill(Number(temporal?.pid), "SIGKILL");
  expect(await deciding).toMatchObject({ status: "approved" });
  expect(await chat.finished(turnId)).toMatchObject({ reason: "answered" });
  expect(await marks()).toEqual(["a"]);
});

test("Rove carries on when its Postgres is killed", async () => {
  const { server, chat, turnId, approval, marks } = await askToRun();
  const lock = await readFile(join(dataDir, "postgres/data/postmaster.pid"), "utf8");
  process.kill(Number.parseInt(lock, 10), "SIGKILL");
  await server.prints(/The embedded Postgres stopped; starting it again/);
  await eventually(() => approve(server.api, approval));
  expect(await chat.finished(turnId)).toMatchObject({ reason: "answered" });
  expect(await marks()).toEqual(["a"]);
});

test("SIGTERM leaves no process, and deleting Temporal's database loses nothing", async () => {
  const { server, chat, turnId, approval, marks } = await askToRun();
  const children = await server.descendants();
  expect(children.map(({ command }) => command).join()).toMatch(/(?=.*postgres)(?=.*start-dev)/);
  server.child.kill("SIGTERM");
  expect(await server.ended).toMatchObject({ exitCode: 0 });
  expect(await survivors(children)).toEqual([]);

  await rm(join(dataDir, "temporal"), { recursive: true });
  await approve((await start()).api, approval);
  expect(await chat.finished(turnId)).toMatchObject({ reason: "answered" });
  expect(await marks()).toEqual(["a"]);
});

test("one Ctrl+C, however often it is passed on, lets a running command finish", async () => {
  const waits = "echo a >> marks.txt; until rm go; do sleep 0.1; done 2>/dev/null; echo finished";
  const { server, chat, turnId, approval, marks } = await askToRun(command(waits));
  await approve(server.api, approval);
  await eventually(async () => expect(await marks()).toEqual(["a"]));
  server.signalGroup("SIGINT");
  server.child.kill("SIGINT");
  server.child.kill("SIGTERM");
  await server.prints(/Stopping/);
  await writeFile(join(dataDir, "work", chat.id, "go"), "");
  expect(await server.ended).toMatchObject({ exitCode: 0 });

  await start();
  await chat.finished(turnId);
  expect(await chat.results()).toEqual([
    { status: "succeeded", output: expect.stringContaining("finished") },
  ]);
});

test("a second Ctrl+C stops everything without waiting", async () => {
  const { server, approval, marks } = await askToRun(command("echo a >> marks.txt; sleep 29"));
  await approve(server.api, approval);
  await eventually(async () => expect(await marks()).toEqual(["a"]));
  const children = await server.descendants();
  await eventually(() => {
    server.child.kill("SIGINT");
    expect(server.child.exitCode).toBe(130);
  });
  await eventually(async () => expect(await survivors(children)).toEqual([]), 15_000);
});

test("a lost secret is never silently replaced", async () => {
  const server = rove ?? (await start());
  server.child.kill("SIGTERM");
  await server.ended;
  const secret = join(dataDir, "secret");
  await rename(secret, `${secret}.lost`);
  expect(await launch(SERVE, env).ended).toEqual({
    exitCode: 1,
    stdout: "",
    stderr: `The database in ${dataDir} needs the secret that it was made with; set ROVE_SECRET or restore ${secret}.\n`,
  });
});
