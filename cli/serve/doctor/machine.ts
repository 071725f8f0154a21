/** What a server needs of its machine and its services. No data is written, and no folder made. */
import { existsSync } from "node:fs";
import { access, constants, mkdtemp, realpath, rm, stat, statfs } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { isContainer, openShell } from "../../../activities/shell/shell.ts";
import { Health } from "../../../core/api/operations.ts";
import { StartError } from "../../../core/errors.ts";
import { type Finding, failed, ok, warning } from "../../../core/operations.ts";
import type { Settings } from "../../../core/settings.ts";
import { findPrograms } from "../../../db/embedded.ts";
import { dial, hasSearchAttributes, installRuntime } from "../../../temporal/connection.ts";
import type { Examine } from "../../commands/doctor-report.ts";
import { dataFolderOf } from "../data-folder.ts";
import { holdPort } from "../ports.ts";
import { servedAt } from "../presence.ts";
import { hasDatabase, readServerSettings, SILENT } from "../reach.ts";
import { checkDatabase } from "./database.ts";
import { checkExtras, checkRailway } from "./extras.ts";

const MIN_FREE_BYTES = 2 ** 30;

export type Machine = {
  settings: Settings;
  dataDir: string;
  /** The origin of the Rove that is running here, if one is. */
  runningAt: string | undefined;
};

/** Undefined if the settings cannot be read. */
export async function checkMachine(
  examine: Examine,
  envFile: string | undefined,
): Promise<Machine | undefined> {
  let read: Awaited<ReturnType<typeof readServerSettings>> | undefined;
  await examine("Settings", async () => {
    read = await readServerSettings(envFile);
    return ok(`Read from the environment${envFile ? ` and ${envFile}` : ""}.`);
  });
  if (!read) return undefined;
  const { settings, isLaptop } = read;
  const dataDir = await realpath(dataFolderOf(settings.ROVE_DATA_DIR)).catch(() =>
    dataFolderOf(settings.ROVE_DATA_DIR),
  );
  const isUsable = await examine("Data folder", () => checkFolder(dataDir));

  let runningAt: string | undefined;
  await examine("Port", async () => {
    runningAt = isUsable && existsSync(join(dataDir, "lock")) ? servedAt(dataDir) : undefined;
    if (!runningAt && isLaptop) return ok("Rove takes a free one whenever `rove` starts it.");
    if (!runningAt && (await isRoveAtPort(settings))) runningAt = settings.ROVE_URL;
    return runningAt
      ? ok(`Rove is running here, as ${runningAt}.`)
      : warning(
          `Port ${settings.PORT} is free, so Rove is not running here; \`rove serve\` starts it.`,
        );
  });

  if (!hasDatabase(settings, dataDir)) {
    await examine("Postgres", async () =>
      ok(
        `The first start creates a database with Postgres ${(await findPrograms(undefined)).major}.`,
      ),
    );
  } else if (isUsable || settings.DATABASE_URL) await checkDatabase(examine, settings, dataDir);
  await examine("Temporal", () => checkTemporal(settings));
  if (settings.ROVE_ROLE !== "api") await examine("Sandbox", () => checkSandbox(settings, envFile));
  await checkExtras(examine, settings);
  return { settings, dataDir, runningAt };
}

async function checkFolder(dataDir: string): Promise<Finding> {
  let nearest = dataDir;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  const mayWrite = await access(nearest, constants.W_OK | constants.X_OK).then(
    () => true,
    () => false,
  );
  if (!mayWrite || !(await stat(nearest)).isDirectory())
    return failed(
      `Rove cannot keep its data in ${dataDir}; run this as Rove's user, or set ROVE_DATA_DIR to a folder that it may write to.`,
    );
  const secret = await stat(join(dataDir, "secret")).catch(() => undefined);
  if (secret && secret.mode & 0o077)
    return failed(`Other users may read ${join(dataDir, "secret")}; run \`chmod 600\` on it.`);
  const { bavail, bsize } = await statfs(nearest);
  const free = `${((bavail * bsize) / 2 ** 30).toFixed(1)} GB free`;
  if (bavail * bsize < MIN_FREE_BYTES) return warning(`${dataDir} has only ${free}; make room.`);
  return ok(
    nearest === dataDir
      ? `${dataDir} has ${free}.`
      : `The first start creates ${dataDir}, with ${free}.`,
  );
}

/** Where this very replica listens. `ROVE_URL` leads to a proxy, or to a port published elsewhere. */
export function listeningAt({ PORT: port, ROVE_HOST: host }: Settings): string {
  if (["0.0.0.0", "::"].includes(host)) return `http://127.0.0.1:${port}`;
  return `http://${host.includes(":") ? `[${host}]` : host}:${port}`;
}

/** False if the port is free. It throws if anything else has it, or if Rove could not have it. */
async function isRoveAtPort(settings: Settings): Promise<boolean> {
  const { PORT: port, ROVE_HOST: host } = settings;
  try {
    await (await holdPort(port, host)).release();
    return false;
  } catch (error) {
    if (!String(error).includes("already in use")) throw error;
    const answer = await fetch(`${listeningAt(settings)}/health`, {
      signal: AbortSignal.timeout(10_000),
      redirect: "error",
    })
      .then((response) => response.json())
      .catch(() => undefined);
    if (Health.safeParse(answer).success) return true;
    throw new StartError(
      `Port ${port} is in use by something that does not answer like Rove; wait if Rove is starting, or else set PORT to another one.`,
    );
  }
}

async function checkTemporal(settings: Settings): Promise<Finding> {
  const { TEMPORAL_ADDRESS: address, TEMPORAL_NAMESPACE: namespace } = settings;
  if (!address) {
    const { exitCode } = await execa("temporal", ["--version"], { reject: false });
    return exitCode === 0
      ? ok("It is embedded, and its program is installed.")
      : failed(
          "The temporal command is not on PATH; `rove serve` installs it, or set TEMPORAL_ADDRESS.",
        );
  }
  installRuntime(SILENT);
  await using undo = new AsyncDisposableStack();
  const connection = undo.adopt(await dial(address, settings), (each) => each.close());
  return await connection.withDeadline(Date.now() + 10_000, async () =>
    (await hasSearchAttributes(connection, namespace))
      ? ok(`${address} has the namespace "${namespace}" and Rove's search attributes.`)
      : warning(
          `The namespace "${namespace}" lacks the Keyword search attributes RoveKind and RoveConversation. Rove adds them as it starts, but on Temporal Cloud you must.`,
        ),
  );
}

function sandboxRemedy(settings: Settings): string {
  // On Railway, the problem's own sentence has the remedy.
  if (settings.RAILWAY_ENVIRONMENT_ID) return "";
  if (process.platform !== "linux") return "The sandbox needs Linux.";
  return isContainer()
    ? "The container needs bubblewrap, and leave to create namespaces: under Compose, add `--file docker-compose.yml --file deploy/sandbox.yml`."
    : "Install bubblewrap and allow user namespaces: on Ubuntu, `sysctl kernel.apparmor_restrict_unprivileged_userns=0`.";
}

async function checkSandbox(settings: Settings, envFile: string | undefined): Promise<Finding> {
  const dataDir = await mkdtemp(join(tmpdir(), "rove-doctor-"));
  try {
    const { problem, railway } = await openShell(settings, { dataDir, envFile });
    if (railway) return await checkRailway(railway);
    return problem
      ? warning(`${problem} ${sandboxRemedy(settings)}`.trim())
      : ok("Commands can run in it.");
  } finally {
    await rm(dataDir, { recursive: true, force: true });
  }
}
