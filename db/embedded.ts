/**
 * What Rove knows about running its own Postgres. A folder holds `data`, the cluster, and
 * `password`. cli/serve starts and watches the process.
 */
import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { chown, mkdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { uptime } from "node:os";
import { delimiter, join } from "node:path";
import { execa } from "execa";
import pg from "pg";
import { StartError } from "../core/errors.ts";
import { QUIET_LOG } from "./quiet-log.ts";

export const OLDEST_MAJOR = 15;
const NOBODY = 65_534;

const SETTINGS = {
  listen_addresses: "127.0.0.1",
  // A socket's path ends at 107 bytes, which a data folder's may exceed.
  unix_socket_directories: "",
  max_connections: "300",
  timezone: "UTC",
  ...QUIET_LOG,
  log_checkpoints: "off",
};

export type Cluster = {
  /** The command line that serves the cluster. Every process of it shows `label`. */
  command(port: number, label: string): string[];
  /** The superuser's connection string. */
  url(port: number): string;
};

type Programs = { bin: string; major: number };
type Account = { prefix: string[]; uid?: number };

/** Opens the cluster in `folder`, which is created first if need be. */
export async function openCluster(folder: string): Promise<Cluster> {
  const data = join(folder, "data");
  const exists = existsSync(folder);
  const major = exists ? Number(await readPart(join(data, "PG_VERSION"))) : undefined;
  const programs = await findPrograms(major);
  const account = await findAccount(programs, join(folder, ".."));
  if (!exists) await createCluster(folder, programs, account);
  if (account.uid !== undefined && (await stat(data)).uid !== account.uid) {
    await execa("chown", ["-R", `${account.uid}:${account.uid}`, data]);
  }
  const password = await readPart(join(folder, "password"));
  return {
    command: (port, label) => [
      ...account.prefix,
      join(programs.bin, "postgres"),
      ...["-D", data],
      ...Object.entries({ ...SETTINGS, port, cluster_name: label }).map(
        ([name, value]) => `--${name}=${value}`,
      ),
    ],
    url: (port) => `postgres://rove:${password}@127.0.0.1:${port}/postgres?sslmode=disable`,
  };
}

export async function postgresAnswers(url: string): Promise<boolean> {
  const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: 2000 });
  client.on("error", () => {});
  try {
    await client.connect();
    return true;
  } catch {
    return false;
  } finally {
    await client.end();
  }
}

/**
 * Removes the lock file of a server that is gone. Postgres would take any process that has since
 * been given the same pid for that server. One that a person started by hand keeps its lock.
 */
export async function removeStaleLock(folder: string, postgresPids: number[]): Promise<void> {
  const data = join(folder, "data");
  const file = join(data, "postmaster.pid");
  if (!existsSync(file)) return;
  const [pid, servedFolder, startSeconds] = (await readFile(file, "utf8")).split("\n");
  const sinceBoot = Date.now() / 1000 - Number(startSeconds) < uptime();
  if (sinceBoot && servedFolder === data && postgresPids.includes(Number(pid))) {
    throw new StartError(`Another Postgres (process ${pid}) is using ${data}; stop it first.`);
  }
  await rm(file);
}

async function readPart(file: string): Promise<string> {
  if (!existsSync(file)) {
    throw new StartError(`The embedded database lacks ${file}; restore it from a backup.`);
  }
  return (await readFile(file, "utf8")).trim();
}

/** The first Postgres on PATH that can serve a cluster of the `wanted` major version. */
export async function findPrograms(wanted: number | undefined): Promise<Programs> {
  for (const bin of process.env.PATH?.split(delimiter) ?? []) {
    if (!existsSync(join(bin, "initdb"))) continue;
    const { stdout } = await execa(join(bin, "postgres"), ["--version"], { reject: false });
    const major = Number(/\d+/.exec(stdout)?.[0]);
    if (wanted === undefined ? major >= OLDEST_MAJOR : major === wanted) return { bin, major };
  }
  throw new StartError(
    wanted === undefined
      ? `Postgres ${OLDEST_MAJOR} or later is not on PATH; install it or set DATABASE_URL.`
      : `This data folder was made by Postgres ${wanted}; install that version and put it on PATH.`,
  );
}

/** Postgres refuses to run as root, yet has to reach folders that only root may enter. */
async function findAccount({ bin }: Programs, parent: string): Promise<Account> {
  if (process.getuid?.() !== 0) return { prefix: [] };
  const accounts = [
    { uid: 0, prefix: ["unshare", "--user", "--map-user=1000", "--map-group=1000"] },
    // Most containers forbid user namespaces.
    {
      uid: NOBODY,
      prefix: [
        ...["setpriv", `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"],
        ...["--securebits=+no_setuid_fixup", "--inh-caps=+dac_override"],
        "--ambient-caps=+dac_override",
      ],
    },
  ];
  const probe = ["test", "-w", parent, "-a", "-x", join(bin, "postgres")];
  for (const account of accounts) {
    if (!(await execa({ reject: false })`${account.prefix} ${probe}`).failed) return account;
  }
  throw new StartError(
    "Postgres cannot be started from root here; run Rove as another user or set DATABASE_URL.",
  );
}

/** Works under another name, so that a folder with the real name is always complete. */
async function createCluster(folder: string, programs: Programs, account: Account): Promise<void> {
  const draft = `${folder}.draft`;
  await rm(draft, { recursive: true, force: true, maxRetries: 5 });
  await mkdir(draft, { mode: 0o700 });
  if (account.uid) await chown(draft, account.uid, account.uid);
  const password = randomBytes(24).toString("hex");
  await writeFile(join(draft, "password"), password, { mode: 0o600, flush: true });
  const options = [
    ...["--pgdata", join(draft, "data"), "--username=rove", "--pwfile=password"],
    ...["--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"],
    ...(programs.major >= 17 ? ["--locale-provider=builtin", "--builtin-locale=C.UTF-8"] : []),
  ];
  const { failed, stderr } = await execa({
    cwd: draft,
    env: { PATH: process.env.PATH, TZ: "UTC" },
    extendEnv: false,
    detached: true,
    reject: false,
  })`${account.prefix} ${join(programs.bin, "initdb")} ${options}`;
  if (failed) {
    throw new StartError(`Postgres could not create its database (${stderr.split("\n")[0]}).`);
  }
  await rename(draft, folder);
}
