import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, readFile, rm, symlink } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import pg from "pg";
import { inject, vi } from "vitest";
import { type Client, createClient } from "../../core/api/client.ts";
import { startModelServer } from "./model-server.ts";

export const ADMIN = {
  name: "Admin",
  email: "admin@example.com",
  password: "correct horse battery",
};
export const SECRET = "a-test-secret-of-more-than-32-characters";
export const SETUP_SECRET = "a-test-setup-secret-of-more-than-32-characters";
export const MODEL_KEY = "plain-words-42";

export const DIST = fileURLToPath(new URL("../../dist", import.meta.url));

/** Run after each test file, last first, by `each-file.ts`. */
export const cleanups: (() => Promise<unknown>)[] = [];
/** Run after each test, by `each-file.ts`. */
export const checks: (() => void)[] = [];

/** Polls until `check` stops throwing. The limit only bounds a failure. */
export function eventually<T>(check: () => T | Promise<T>, timeout = 60_000): Promise<T> {
  return vi.waitFor(check, { timeout, interval: 75 });
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

export async function query(url: string, text: string, values: unknown[] = []) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

export async function createDatabase(): Promise<string> {
  const { databaseUrl } = inject("services");
  const name = `rove_${randomUUID().replaceAll("-", "")}`;
  await query(databaseUrl, `create database ${name}`);
  return Object.assign(new URL(databaseUrl), { pathname: name }).href;
}

/** Signs in and gives the cookie, ready for a `Cookie` header. */
export async function signIn(url: string, { email, password } = ADMIN): Promise<string> {
  const response = await createClient(url).open("signIn", { body: { email, password } });
  return response.headers.getSetCookie()[0]?.split(";")[0] ?? "";
}

/** One process of the built server. `start` may be called again after `kill` or `stop`. */
export async function serverProcess(base: Record<string, string>) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  let child: ReturnType<typeof launch> | undefined;
  let log = "";
  let isEnding = false;
  let isHealthy = false;

  function launch(env: Record<string, string>, dist: string) {
    const all = {
      PATH: process.env.PATH,
      HOME: process.env.HOME,
      PORT: String(port),
      ...base,
      ...env,
    };
    return execa(process.execPath, [join(dist, "cli/main.js"), "serve"], {
      env: all,
      extendEnv: false,
      all: true,
      buffer: false,
      forceKillAfterDelay: false,
      reject: false,
    });
  }

  async function end(signal: NodeJS.Signals) {
    isEnding = true;
    child?.kill(signal);
    const result = await child;
    child = undefined;
    return result?.exitCode;
  }

  cleanups.push(() => end("SIGKILL"));
  return {
    url,
    /** All that the process has printed. */
    log: () => log,
    async start(env: Record<string, string> = {}, dist = DIST) {
      const started = launch(env, dist);
      child = started;
      [isEnding, isHealthy] = [false, false];
      // A crash would otherwise show only as a closed connection in some later request.
      void started.then(({ exitCode, signal }) => {
        if (child === started && !isEnding && isHealthy)
          console.error(`Rove ended by itself (${signal ?? exitCode}):\n${log}`);
      });
      started.all.setEncoding("utf8").on("data", (text) => {
        log += text;
      });
      const healthy = eventually(() => createClient(url).call("getReady"));
      healthy.catch(() => {});
      if (!("ok" in (await Promise.race([healthy, started]))))
        throw new Error(`Rove exited:\n${log}`);
      isHealthy = true;
    },
    kill: () => end("SIGKILL"),
    /** SIGTERM. Gives the exit code. */
    stop: () => end("SIGTERM"),
    signal: (signal: NodeJS.Signals) => process.kill(child?.pid ?? Number.NaN, signal),
    pid: () => child?.pid,
  };
}

export type Rove = Awaited<ReturnType<typeof startRove>>;

/** The built server on its own database, with an admin and the scripted model unless `setUp` is false. */
export async function startRove({
  env = {},
  setUp = true,
}: {
  env?: Record<string, string>;
  setUp?: boolean;
} = {}) {
  const { temporalAddress, temporalUiUrl } = inject("services");
  const dataDir = env.ROVE_DATA_DIR ?? (await mkdtemp(join(tmpdir(), "rove-test-")));
  cleanups.push(() => rm(dataDir, { recursive: true, force: true }));
  const model = await startModelServer({ apiKey: MODEL_KEY });
  cleanups.push(model.close);
  checks.push(() => {
    const { violations } = model;
    model.reset();
    if (violations.length > 0)
      throw new Error(`The model refused malformed requests: ${violations.join("; ")}`);
  });
  const databaseUrl = await createDatabase();
  const settings = {
    DATABASE_URL: databaseUrl,
    TEMPORAL_ADDRESS: temporalAddress,
    TEMPORAL_UI_URL: temporalUiUrl,
    ROVE_SECRET: SECRET,
    ROVE_SETUP_SECRET: SETUP_SECRET,
    ROVE_DATA_DIR: dataDir,
    ROVE_HOST_ACCESS: "true",
    ROVE_LINGER_SECONDS: "0",
    ROVE_RATE_LIMIT: "0",
    ...env,
  };
  const server = await serverProcess(settings);
  await server.start();

  const { url } = server;
  const account = setUp ? await createAdmin(url) : { token: "", recoveryKey: "" };
  const api: Client = createClient(url, { authorization: `Bearer ${account.token}` });
  const profile = {
    name: "scripted",
    kind: "openai",
    baseUrl: model.baseUrl,
    model: model.model,
    apiKey: MODEL_KEY,
  } as const;
  if (setUp) await api.call("saveModel", { body: profile });

  return {
    ...server,
    ...account,
    api,
    model,
    /** The scripted model's profile, as `saveModel` takes it. */
    profile,
    dataDir,
    databaseUrl,
    sql: (text: string, values?: unknown[]) => query(databaseUrl, text, values),
    /** The lines of marks.txt in the conversation's working folder. */
    async marks(conversationId: string): Promise<string[]> {
      const text = await readFile(join(dataDir, "work", conversationId, "marks.txt"), "utf8").catch(
        () => "",
      );
      return text.split("\n").filter(Boolean);
    },
    /**
     * Another process on the same database, with a data folder of its own. `{ ROVE_ROLE: "worker" }`
     * gives it a role, and a replica with a role shares the first process's working folders.
     */
    async startReplica(own: Record<string, string> = {}) {
      const folder = await mkdtemp(join(dataDir, "replica-"));
      if (own.ROVE_ROLE) await symlink(join(dataDir, "work"), join(folder, "work"));
      const replica = await serverProcess({
        ROVE_URL: `http://localhost:${new URL(url).port}`,
        ...settings,
        ROVE_DATA_DIR: folder,
        ...own,
      });
      await replica.start();
      return {
        ...replica,
        api: createClient(replica.url, { authorization: `Bearer ${account.token}` }),
      };
    },
  };
}

async function createAdmin(url: string) {
  const { recoveryKey } = await createClient(url).call("setUp", {
    body: { ...ADMIN, setupSecret: SETUP_SECRET },
  });
  const browser = createClient(url, { cookie: await signIn(url), origin: url });
  const { token } = await browser.call("createToken", { body: { name: "Tests" } });
  return { token, recoveryKey };
}
