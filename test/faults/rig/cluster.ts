/** Two API and two worker processes, on a Postgres and a Temporal of their own, each behind a proxy. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { labelOf, listProcesses } from "../../../cli/serve/leftovers.ts";
import { startServices } from "../../../cli/serve/services.ts";
import { freePort, SECRET, SETUP_SECRET } from "../../support/rove.ts";
import type { Place } from "../evidence.ts";
import { startProxy } from "./proxy.ts";

export type Cluster = Awaited<ReturnType<typeof startCluster>>;
export type Replica = Awaited<ReturnType<typeof startReplica>>;

type Site = { root: string; undo: AsyncDisposableStack; crashes: string[] };

/** Faults on one process take turns, and each finds it running. */
function takingTurns() {
  let last: Promise<unknown> = Promise.resolve();
  return (work: () => Promise<unknown>) => (last = last.then(work));
}

/** The names and contents of all that is in a folder. What vanishes meanwhile is left out. */
export async function readFolder(folder: string): Promise<string> {
  const names = await readdir(folder, { recursive: true });
  const texts = [];
  for (const name of names)
    texts.push(name, await readFile(join(folder, name), "latin1").catch(() => ""));
  return texts.join("\n");
}

/** Rove's own supervisor starts the service, and starts it again whenever it dies. */
async function startService({ root, undo, crashes }: Site, name: "postgres" | "temporal") {
  const folder = join(root, name);
  await mkdir(folder);
  const other =
    name === "postgres" ? { TEMPORAL_ADDRESS: "not needed" } : { DATABASE_URL: "not needed" };
  let onReturn: (() => void) | undefined;
  const { addresses, stop } = await startServices(
    { TEMPORAL_NAMESPACE: "default", ...other },
    folder,
    {
      signal: new AbortController().signal,
      onRestart: () => (onReturn ? onReturn() : crashes.push(`${name} ended by itself`)),
      onFailure: ({ message }) => crashes.push(message),
    },
  );
  undo.defer(stop);
  const label = await labelOf(folder);
  const mark = name === "postgres" ? `--cluster_name=${label}` : `--profile ${label}`;
  const data = join(folder, name);
  const earlier = { logs: "", files: "" };
  const readLog = () => readFile(join(folder, "logs", `${name}.log`), "utf8");
  const inTurn = takingTurns();

  return {
    addresses,
    log: async () => earlier.logs + (await readLog()),
    files: async () => earlier.files + (await readFolder(data)),
    /** Resolves when it answers again. */
    kill: ({ andDelete = false } = {}) =>
      inTurn(async () => {
        earlier.logs += await readLog();
        const own = (await listProcesses()).find(({ commandLine }) => commandLine.includes(mark));
        if (andDelete) {
          earlier.files += await readFolder(data);
          await rm(data, { recursive: true, maxRetries: 5 });
        }
        await new Promise<void>((resolve) => {
          onReturn = resolve;
          process.kill(own.pid, "SIGKILL");
        });
        onReturn = undefined;
      }),
  };
}

async function startReplica(
  { root, undo, crashes }: Site,
  name: string,
  dist: string,
  env: Record<string, string>,
) {
  const dataDir = join(root, name);
  const url = `http://127.0.0.1:${env.PORT}`;
  const inTurn = takingTurns();
  let child: ReturnType<typeof spawn>;
  let ended: Promise<unknown>;
  let isServing = false;
  let isOver = false;
  let log = "";

  const hasEnded = () => child.exitCode !== null || child.signalCode !== null;
  const answers = () =>
    fetch(`${url}/ready`, { signal: AbortSignal.timeout(10_000) }).then(
      async (response) => "ok" in (await response.json()),
      () => false,
    );

  /** A start may meet a service that is down, and is then repeated, as an orchestrator would. */
  async function start() {
    while (!isOver) {
      child = spawn(process.execPath, [join(dist, "cli/main.js"), "serve"], {
        env: { PATH: process.env.PATH, HOME: process.env.HOME, ROVE_DATA_DIR: dataDir, ...env },
        stdio: ["ignore", "pipe", "pipe"],
      });
      for (const stream of [child.stdout, child.stderr])
        stream.setEncoding("utf8").on("data", (text) => (log += text));
      ended = once(child, "exit").then(([code, signal]) => {
        if (!isServing) return;
        isServing = false;
        crashes.push(`${name} ended by itself (${signal ?? code}): ${log.slice(-1500)}`);
        void inTurn(start);
      });
      while (!hasEnded() && !(await answers().catch(() => false))) await sleep(250);
      isServing = !hasEnded() && !isOver;
      if (isServing) return;
      await sleep(1000);
    }
  }

  function end() {
    isServing = false;
    child.kill("SIGKILL");
    return ended;
  }

  undo.defer(async () => {
    isOver = true;
    await end();
  });
  await start();
  return {
    name,
    url,
    dataDir,
    log: () => log,
    /** Resolves when it serves again. */
    kill: () => inTurn(() => end().then(start)),
    pause: (ms: number) =>
      inTurn(async () => {
        child.kill("SIGSTOP");
        await sleep(ms);
        child.kill("SIGCONT");
      }),
  };
}

export async function startCluster(
  root: string,
  undo: AsyncDisposableStack,
  dist: string,
  standIns: Record<string, string>,
) {
  const site: Site = { root, undo, crashes: [] };
  const proxyTo = async (port: string) =>
    undo.adopt(await startProxy(Number(port)), (proxy) => proxy.close());
  const [postgres, temporal] = await Promise.all([
    startService(site, "postgres"),
    startService(site, "temporal"),
  ]);
  const database = new URL(postgres.addresses.databaseUrl);
  const toPostgres = await proxyTo(database.port);
  const toTemporal = await proxyTo(temporal.addresses.temporalAddress.split(":")[1]);

  const names = ["api-1", "api-2", "worker-1", "worker-2"];
  const ports = await Promise.all(names.map(freePort));
  const replicas = await Promise.all(
    names.map((name, index) =>
      startReplica(site, name, dist, {
        PORT: String(ports[index]),
        ROVE_ROLE: name.split("-")[0],
        ROVE_URL: `http://localhost:${ports[0]}`,
        DATABASE_URL: Object.assign(new URL(database), { port: toPostgres.port }).href,
        TEMPORAL_ADDRESS: `127.0.0.1:${toTemporal.port}`,
        ROVE_SECRET: SECRET,
        ROVE_SETUP_SECRET: SETUP_SECRET,
        ...standIns,
        ROVE_RATE_LIMIT: "0",
        ROVE_STREAM_LIMIT: "0",
        ROVE_HOST_ACCESS: "true",
        ROVE_LOG_LEVEL: "debug",
        // No request is to expire merely because the machine is slow.
        ROVE_APPROVAL_SECONDS: "86400",
      }),
    ),
  );
  const toApis = await Promise.all(ports.slice(0, 2).map((port) => proxyTo(String(port))));

  const pool = new pg.Pool({ connectionString: database.href, max: 2 });
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  undo.defer(() => pool.end());

  return {
    postgres,
    temporal,
    replicas,
    apis: replicas.slice(0, 2),
    workers: replicas.slice(2),
    toPostgres,
    toTemporal,
    toApis,
    /** Where clients reach the API. */
    urls: toApis.map(({ port }) => `http://127.0.0.1:${port}`),
    databasePassword: database.password,
    crashes: site.crashes,
    /** Past the proxy, and waiting out a restart. */
    async sql(text: string, values: unknown[] = []) {
      for (let tries = 1; ; tries++) {
        try {
          return (await pool.query(text, values)).rows;
        } catch (error) {
          if (tries === 240 || pool.ending || error.code?.startsWith("42")) throw error;
          await sleep(500);
        }
      }
    },
    logs: async (): Promise<Place[]> => [
      ...replicas.map(({ name, log }) => ({ name: `the log of ${name}`, text: log() })),
      { name: "the log of Postgres", text: await postgres.log() },
      { name: "the log of Temporal", text: await temporal.log() },
    ],
  };
}
