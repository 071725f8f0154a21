/** `rove serve`: the server's life, from reading its settings to the last child's exit. */
import { once } from "node:events";
import { resolve } from "node:path";
import { deriveKey } from "../../db/crypto.ts";
import {
  forgetSetupSecret,
  lockDataFolder,
  openDataFolder,
  storedSecret,
  storedSetupSecret,
} from "./data-folder.ts";
import { readSettings } from "./environment.ts";
import { holdPort } from "./ports.ts";
import { announceAddress, untilUnattended, withdrawAddress } from "./presence.ts";
import { startServices } from "./services.ts";
import { watchStopRequests } from "./stop-requests.ts";
import type { Watcher } from "./supervisor.ts";

export type ServeOptions = { envFile?: string; role?: "api" | "worker"; whileAttended?: boolean };

/** Resolves after a clean stop. Whether it resolves or throws, it leaves no process behind. */
export async function serve(options: ServeOptions): Promise<void> {
  const signal = watchStopRequests();
  try {
    await run({ ...options, envFile: options.envFile && resolve(options.envFile) }, signal);
  } catch (error) {
    if (error !== signal.reason) throw error;
  }
}

async function run(
  { envFile, role, whileAttended }: ServeOptions,
  signal: AbortSignal,
): Promise<void> {
  const stopRequested = once(signal, "abort");
  const settings = await readSettings(envFile, {
    ...process.env,
    ...(role && { ROVE_ROLE: role }),
  });
  const dataDir = await openDataFolder(settings.ROVE_DATA_DIR);

  await using undo = new AsyncDisposableStack();
  undo.use(lockDataFolder(dataDir));
  withdrawAddress(dataDir);
  const port = await holdPort(settings.PORT, settings.ROVE_HOST);
  undo.defer(port.release);
  const secret = settings.ROVE_SECRET ?? (await storedSecret(dataDir));
  const setupSecret =
    settings.ROVE_SETUP_SECRET ??
    // Replicas share a database and its secret, but no folder.
    (settings.DATABASE_URL
      ? deriveKey(secret, "setup").toString("hex")
      : await storedSetupSecret(dataDir));

  console.log(`Starting Rove with its data in ${dataDir}`);
  const serviceFailure = Promise.withResolvers<Error>();
  const watcher: Watcher = { signal, onRestart: () => {}, onFailure: serviceFailure.resolve };
  const starting = startServices(settings, dataDir, watcher);
  // The server's modules take about as long to load as the services take to start.
  const loading = import("./rove.ts");
  await Promise.allSettled([starting, loading]);
  const services = await starting;
  undo.defer(services.stop);
  const { startRove } = await loading;
  signal.throwIfAborted();

  await port.release();
  const { addresses } = services;
  const rove = await startRove({ settings, secret, setupSecret, dataDir, envFile, ...addresses });
  undo.defer(() => rove.stop());
  watcher.onRestart = () => rove.reconcile();
  signal.throwIfAborted();

  if (!rove.setupRequired) await forgetSetupSecret(dataDir);
  announceAddress(dataDir, settings.ROVE_URL);
  undo.defer(() => withdrawAddress(dataDir));
  const isWorker = settings.ROVE_ROLE === "worker";
  console.log(isWorker ? "Rove's worker is running" : `Rove is running at ${settings.ROVE_URL}`);
  if (rove.setupRequired && !isWorker) {
    const how = settings.ROVE_SETUP_SECRET ? " with ROVE_SETUP_SECRET" : "";
    const fragment = settings.ROVE_SETUP_SECRET ? "" : `#secret=${setupSecret}`;
    console.log(`Create the first admin${how} at ${settings.ROVE_URL}/setup${fragment}`);
  }
  if (rove.sandboxProblem) console.error(rove.sandboxProblem);

  const endings = [stopRequested, rove.failure, serviceFailure.promise];
  const outcome = await Promise.race(
    whileAttended ? [...endings, untilUnattended(dataDir)] : endings,
  );
  if (outcome instanceof Error) throw outcome;
  const work = settings.ROVE_ROLE === "api" ? "open requests" : "running commands";
  console.log(`Stopping once ${work} have finished. Press Ctrl+C again to stop now.`);
}
