/** The embedded Postgres and Temporal by themselves, with no Rove on top. */
import { spawn } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import pg from "pg";
import { expect, onTestFinished, test, vi } from "vitest";
import { startServices } from "../../cli/serve/services.ts";

const ONLY_POSTGRES = { TEMPORAL_NAMESPACE: "default", TEMPORAL_ADDRESS: "127.0.0.1:1" };
const ONLY_TEMPORAL = { TEMPORAL_NAMESPACE: "ours", DATABASE_URL: "postgres://127.0.0.1:1" };

/** Longer than a socket's path may be, and full of what URLs and shells treat specially. */
function awkwardFolder() {
  const parent = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "rove-services-")));
  onTestFinished(() => fs.rmSync(parent, { recursive: true }));
  const folder = join(parent, 'Zoë\'s 100% "data" $HOME?#', "long".repeat(30));
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

async function start(settings: Parameters<typeof startServices>[0], folder: string) {
  const restarted = Promise.withResolvers<void>();
  const { addresses, stop } = await startServices(settings, folder, {
    signal: new AbortController().signal,
    onRestart: restarted.resolve,
    onFailure: restarted.reject,
  });
  onTestFinished(stop);
  return { ...addresses, stop, restarted: restarted.promise };
}

async function query(url: string, sql: string) {
  const client = new pg.Client(url);
  try {
    await client.connect();
    return (await client.query(sql)).rows;
  } finally {
    await client.end();
  }
}

test("Postgres asks for its password, listens on loopback alone and logs no values", async () => {
  const folder = awkwardFolder();
  const { databaseUrl, stop } = await start(ONLY_POSTGRES, folder);
  const sql = `select current_setting('listen_addresses') as listen,
    current_setting('server_encoding') as encoding,
    (select array_agg(distinct auth_method) from pg_hba_file_rules) as auth`;
  expect(await query(databaseUrl, sql)).toEqual([
    { listen: "127.0.0.1", encoding: "UTF8", auth: ["scram-sha-256"] },
  ]);
  await expect(query(databaseUrl, "select 'CANARY'::uuid")).rejects.toThrow("CANARY");
  await expect(query(databaseUrl.replace(/:\w+@/, ":wrong@"), "select 1")).rejects.toThrow(
    "password authentication failed",
  );
  await stop();
  const log = fs.readFileSync(join(folder, "logs/postgres.log"), "utf8");
  expect(log).toContain("database system is shut down");
  expect(log).not.toContain("CANARY");
});

test("Postgres outlives a half-made cluster, a crash and a lock with someone else's pid", async () => {
  const folder = awkwardFolder();
  fs.mkdirSync(join(folder, "postgres.draft/data/base"), { recursive: true });
  const first = await start(ONLY_POSTGRES, folder);
  await query(first.databaseUrl, "create table kept as select 1 as one");

  const lockFile = join(folder, "postgres/data/postmaster.pid");
  const lock = fs.readFileSync(lockFile, "utf8");
  process.kill(Number.parseInt(lock, 10), "SIGKILL");
  await first.restarted;
  expect(await query(first.databaseUrl, "table kept")).toEqual([{ one: 1 }]);
  await first.stop();

  const bystander = spawn("sleep", ["60"]);
  onTestFinished(() => void bystander.kill());
  fs.writeFileSync(lockFile, lock.replace(/^\d+/, `${bystander.pid}`));
  const second = await start(ONLY_POSTGRES, folder);
  expect(await query(second.databaseUrl, "table kept")).toEqual([{ one: 1 }]);
  expect([bystander.exitCode, bystander.signalCode]).toEqual([null, null]);
});

test("a data folder names the Postgres version that it needs", async () => {
  const folder = awkwardFolder();
  fs.mkdirSync(join(folder, "postgres/data"), { recursive: true });
  fs.writeFileSync(join(folder, "postgres/data/PG_VERSION"), "99\n");
  await expect(start(ONLY_POSTGRES, folder)).rejects.toThrow(
    "This data folder was made by Postgres 99; install that version and put it on PATH.",
  );
});

test.runIf(process.getuid?.() === 0)("root can run Postgres without user namespaces", async () => {
  const folder = awkwardFolder();
  fs.writeFileSync(join(folder, "unshare"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  vi.stubEnv("PATH", `${folder}${delimiter}${process.env.PATH}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { databaseUrl } = await start(ONLY_POSTGRES, folder);
  expect(await query(databaseUrl, "select 1 as one")).toEqual([{ one: 1 }]);
  expect(fs.statSync(join(folder, "postgres/data")).uid).not.toBe(0);
});

test("a Temporal database that cannot be opened is set aside", async () => {
  const folder = awkwardFolder();
  const damaged = "not a database\n".repeat(1000);
  fs.mkdirSync(join(folder, "temporal"));
  fs.writeFileSync(join(folder, "temporal/temporal.db"), damaged);
  const { temporalUiUrl } = await start(ONLY_TEMPORAL, folder);
  expect((await fetch(`${temporalUiUrl}/temporal/api/v1/namespaces/ours`)).status).toBe(200);
  expect(fs.readFileSync(join(folder, "temporal.unreadable/temporal.db"), "utf8")).toBe(damaged);
});
