/**
 * How a server and the terminals on its machine find each other through the data folder. All of it
 * rests on the kernel's file locks, so a process that was killed is never taken for present.
 */
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";

const SQLITE_BUSY = 5;
/** Longer than anyone holds a lock only to try it. */
const TRY_MS = 50;
const WATCH_MS = 250;

function open(file: string, timeout: number, begin: string): DatabaseSync {
  const lock = new DatabaseSync(file, { timeout });
  try {
    lock.exec(`PRAGMA journal_mode = MEMORY; ${begin}`);
    return lock;
  } catch (error) {
    lock.close();
    throw error;
  }
}

/** Undefined if another process holds the file. */
function takeAlone(file: string, timeout: number): Disposable | undefined {
  try {
    return open(file, timeout, "BEGIN EXCLUSIVE");
  } catch (error) {
    if ((error as { errcode?: number }).errcode === SQLITE_BUSY) return undefined;
    throw error;
  }
}

/** Whether a server holds the folder. It may still be starting, or already stopping. */
export function isServed(dataDir: string): boolean {
  using lock = takeAlone(join(dataDir, "lock"), TRY_MS);
  return lock === undefined;
}

/** The address of the folder's server, while that is ready. Whatever else has its port gets no token. */
export function servedAt(dataDir: string): string | undefined {
  if (!isServed(dataDir)) return undefined;
  try {
    return readFileSync(join(dataDir, "address"), "utf8").trim();
  } catch {
    return undefined;
  }
}

export function announceAddress(dataDir: string, url: string): void {
  const file = join(dataDir, "address");
  writeFileSync(`${file}.draft`, `${url}\n`, { mode: 0o600 });
  renameSync(`${file}.draft`, file);
}

export function withdrawAddress(dataDir: string): void {
  for (const name of ["address", "while-attended"]) rmSync(join(dataDir, name), { force: true });
}

/** Whether the folder's server has a reason to go on: a terminal, or that someone started it by hand. */
export function isKeptRunning(dataDir: string): boolean {
  using lock = takeAlone(join(dataDir, "terminals"), TRY_MS);
  const isWanted = !lock || !existsSync(join(dataDir, "while-attended"));
  return isWanted && servedAt(dataDir) !== undefined;
}

/** Counts this process among the terminals that use the folder's server. */
export function attend(dataDir: string): Disposable {
  return open(join(dataDir, "terminals"), 5000, "BEGIN; SELECT count(*) FROM sqlite_schema");
}

/** Resolves once no terminal attends. The address is gone by then, so a latecomer starts a new server. */
export function untilUnattended(dataDir: string): Promise<void> {
  writeFileSync(join(dataDir, "while-attended"), "", { mode: 0o600 });
  return new Promise((resolve) => {
    const timer = setInterval(() => {
      using lock = takeAlone(join(dataDir, "terminals"), 0);
      if (!lock) return;
      withdrawAddress(dataDir);
      clearInterval(timer);
      resolve();
    }, WATCH_MS).unref();
  });
}
