/** The embedded Postgres and Temporal of a data folder. The caller holds the folder's lock. */
import { mkdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Settings } from "../../core/settings.ts";
import { openCluster, postgresAnswers, removeStaleLock } from "../../db/embedded.ts";
import { blamesDatabase, temporalAnswers, temporalCommand } from "../../temporal/embedded.ts";
import { endLeftovers, labelOf, listProcesses } from "./leftovers.ts";
import { freePort } from "./ports.ts";
import { type Stoppable, supervise, type Watcher } from "./supervisor.ts";

export type Services = Stoppable & {
  addresses: { databaseUrl: string; temporalAddress: string; temporalUiUrl: string | undefined };
};
type Postgres = Stoppable & { url: string };
type Temporal = Stoppable & { address: string; uiUrl: string };

/** Starts side by side the services that no outside one replaces. */
export async function startServices(
  settings: Pick<Settings, "DATABASE_URL" | `TEMPORAL_${"ADDRESS" | "UI_URL" | "NAMESPACE"}`>,
  dataDir: string,
  watcher: Watcher,
): Promise<Services> {
  const { DATABASE_URL: url, TEMPORAL_ADDRESS: address, TEMPORAL_UI_URL: uiUrl } = settings;
  const stopNothing = async (): Promise<void> => {};
  // A start that was killed may have had other settings, and left an embedded service running.
  const starts = [
    url
      ? endLeftoverPostgres(dataDir).then(() => ({ url, stop: stopNothing }))
      : startPostgres(dataDir, watcher),
    address
      ? endLeftoverTemporal(dataDir).then(() => ({
          address,
          uiUrl: uiUrl && new URL(uiUrl).origin,
          stop: stopNothing,
        }))
      : startTemporal(dataDir, settings.TEMPORAL_NAMESPACE, watcher),
  ] as const;

  async function stop(): Promise<void> {
    await Promise.allSettled(starts.map(async (start) => (await start).stop()));
  }
  try {
    const [postgres, temporal] = await Promise.all(starts);
    return {
      addresses: {
        databaseUrl: postgres.url,
        temporalAddress: temporal.address,
        temporalUiUrl: temporal.uiUrl,
      },
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}

export async function startPostgres(dataDir: string, watcher: Watcher): Promise<Postgres> {
  const folder = join(dataDir, "postgres");
  await endLeftoverPostgres(dataDir);
  const cluster = await openCluster(folder);
  const { stop, port } = await onFreePorts(async () => {
    const port = await freePort();
    const running = await supervise(
      {
        name: "Postgres",
        command: cluster.command(port, await labelOf(dataDir)),
        cwd: folder,
        logFile: await logFile(dataDir, "postgres"),
        // Its fast and immediate shutdowns. On SIGTERM it would wait for every client to leave.
        stopSignal: "SIGINT",
        abortSignal: "SIGQUIT",
        async prepare() {
          await endLeftoverPostgres(dataDir);
          const pids = (await listProcesses())
            .filter(({ commandLine }) => /\bpostgres( |$)/.test(commandLine))
            .map(({ pid }) => pid);
          await removeStaleLock(folder, pids);
        },
        answers: () => postgresAnswers(cluster.url(port)),
      },
      watcher,
    );
    return { ...running, port };
  });
  return { url: cluster.url(port), stop };
}

function startTemporal(dataDir: string, namespace: string, watcher: Watcher): Promise<Temporal> {
  const folder = join(dataDir, "temporal");
  return onFreePorts(async () => {
    const [port, uiPort] = await Promise.all([freePort(), freePort()]);
    const server = { port, uiPort, namespace };
    const { stop } = await supervise(
      {
        name: "Temporal",
        command: temporalCommand(server, await labelOf(dataDir)),
        cwd: folder,
        logFile: await logFile(dataDir, "temporal"),
        // Every write is already on disk. An orderly stop adds two seconds and a page of errors.
        stopSignal: "SIGKILL",
        abortSignal: "SIGKILL",
        async prepare() {
          await endLeftoverTemporal(dataDir);
          await mkdir(folder, { recursive: true, mode: 0o700 });
        },
        answers: () => temporalAnswers(server),
        async repair(output) {
          if (!blamesDatabase(output)) return false;
          const aside = `${folder}.unreadable`;
          await rm(aside, { recursive: true, force: true });
          await rename(folder, aside);
          console.error(
            `Temporal could not open its database, which is now in ${aside}. Unfinished work carries on from Postgres.`,
          );
          return true;
        },
      },
      watcher,
    );
    return { address: `127.0.0.1:${port}`, uiUrl: `http://127.0.0.1:${uiPort}`, stop };
  });
}

export async function endLeftoverPostgres(dataDir: string): Promise<void> {
  const label = await labelOf(dataDir);
  const initdb = `initdb --pgdata ${join(dataDir, "postgres.draft", "data")} `;
  await endLeftovers([`--cluster_name=${label}`, `postgres: ${label}:`, initdb], "SIGQUIT");
}

export async function endLeftoverTemporal(dataDir: string): Promise<void> {
  await endLeftovers([`--profile ${await labelOf(dataDir)}`], "SIGKILL");
}

/** Another program may take a free port in the moment before the service binds it. */
async function onFreePorts<T>(start: () => Promise<T>, tries = 3): Promise<T> {
  try {
    return await start();
  } catch (error) {
    const lostPort = /address already in use|could not create any TCP/.test(String(error));
    if (!lostPort || tries === 1) throw error;
    return onFreePorts(start, tries - 1);
  }
}

async function logFile(dataDir: string, name: string): Promise<string> {
  await mkdir(join(dataDir, "logs"), { recursive: true, mode: 0o700 });
  return join(dataDir, "logs", `${name}.log`);
}
