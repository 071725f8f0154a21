/** Runs one embedded service as a child process, and brings it back when it dies. */
import { spawn } from "node:child_process";
import { closeSync, existsSync, openSync, readFileSync, renameSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { StartError } from "../../core/errors.ts";

// Long enough for Postgres to replay its log after a crash on a slow disk.
const READY_MS = 300_000;
const STOP_MS = 30_000;
const RESTART_TRIES = 5;
// Postgres also calls it FATAL when it is asked for a connection before it is ready.
const CAUSE = /(?:FATAL|PANIC|Error): +(?! |the database system is)(.+)/;

export type Service = {
  name: string;
  command: string[];
  cwd: string;
  logFile: string;
  stopSignal: NodeJS.Signals;
  /** Stops it without delay, when Rove's own process is exiting. */
  abortSignal: NodeJS.Signals;
  /** Clears away what an earlier process left. */
  prepare(): Promise<void>;
  answers(): Promise<boolean>;
  /** Sees the output of a failed start, and says whether it has removed the cause. */
  repair?(output: string): Promise<boolean>;
};

export type Watcher = {
  /** Cancels a start. */
  signal: AbortSignal;
  onRestart(): void;
  /** The service died and cannot be started again. */
  onFailure(error: Error): void;
};

export type Stoppable = { stop(): Promise<void> };

type Child = Stoppable & { ended: Promise<unknown> };

/** Resolves once the service answers. If it throws, no process is left. */
export async function supervise(service: Service, watcher: Watcher): Promise<Stoppable> {
  let child = await start(service, watcher.signal);
  const stopping = new AbortController();
  const stopped = new Promise((resolve) => stopping.signal.addEventListener("abort", resolve));

  async function watch(): Promise<void> {
    for (;;) {
      await Promise.race([child.ended, stopped]);
      if (stopping.signal.aborted) return;
      console.error(`The embedded ${service.name} stopped; starting it again.`);
      child = await restart(service, stopping.signal);
      if (!stopping.signal.aborted) watcher.onRestart();
    }
  }
  const watching = watch().catch((error: Error) => {
    if (!stopping.signal.aborted) watcher.onFailure(error);
  });

  return {
    async stop() {
      stopping.abort();
      await watching;
      await child.stop();
    },
  };
}

async function restart(service: Service, signal: AbortSignal): Promise<Child> {
  for (let tries = 1; ; tries++) {
    await sleep(100 * 2 ** tries, undefined, { signal });
    try {
      return await start(service, signal);
    } catch (error) {
      if (tries === RESTART_TRIES) throw error;
    }
  }
}

async function start(service: Service, signal: AbortSignal, mayRepair = true): Promise<Child> {
  await service.prepare();
  signal.throwIfAborted();
  const child = launch(service);
  let ending: unknown;
  void child.ended.then((how) => {
    ending = how;
  });
  const deadline = performance.now() + READY_MS;
  while (!ending && !signal.aborted && performance.now() < deadline) {
    if (await service.answers()) return child;
    await sleep(25);
  }
  await child.stop();
  signal.throwIfAborted();
  const output = readFileSync(service.logFile, "utf8");
  if (mayRepair && (await service.repair?.(output))) return start(service, signal, false);
  const cause = CAUSE.exec(output)?.[1] ?? ending;
  throw new StartError(
    `The embedded ${service.name} did not start (${cause}); its log is ${service.logFile}.`,
  );
}

function launch(service: Service): Child {
  const [program = "", ...args] = service.command;
  if (existsSync(service.logFile)) renameSync(service.logFile, `${service.logFile}.old`);
  const log = openSync(service.logFile, "a", 0o600);
  const child = spawn(program, args, {
    cwd: service.cwd,
    env: { PATH: process.env.PATH },
    stdio: ["ignore", log, log],
    // In a process group of its own, it is spared the terminal's Ctrl+C and outlasts the drain.
    detached: true,
  });
  closeSync(log);

  const abort = (): void => void child.kill(service.abortSignal);
  process.prependListener("exit", abort);
  const ended = new Promise((resolve) => {
    child.on("error", () => resolve(`${program} is not on PATH or cannot be run`));
    child.on("exit", (code, signal) => resolve(signal ?? `exit code ${code}`));
  }).finally(() => process.off("exit", abort));

  return {
    ended,
    async stop() {
      child.kill(service.stopSignal);
      const timer = setTimeout(() => child.kill("SIGKILL"), STOP_MS);
      await ended;
      clearTimeout(timer);
    },
  };
}
