/** Finds the processes that a killed Rove left running on its data folder. */
import { createHash } from "node:crypto";
import { readdir, readFile, stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { StartError } from "../../core/errors.ts";

const PATIENCE_MS = 10_000;

export type RunningProcess = { pid: number; commandLine: string };

/**
 * The word that marks a folder's services in their command lines. Unlike a recorded pid, it cannot
 * come to mean another process. It follows a folder that is renamed, and not one that is copied.
 */
export async function labelOf(dataDir: string): Promise<string> {
  const { dev, ino } = await stat(dataDir, { bigint: true });
  return `rove-${createHash("sha256").update(`${dev}:${ino}`).digest("hex").slice(0, 16)}`;
}

export async function listProcesses(): Promise<RunningProcess[]> {
  if (process.platform !== "linux") {
    const { stdout } = await execa({ lines: true })`ps -A -ww -o pid= -o args=`;
    return stdout.map((line) => ({ pid: Number.parseInt(line, 10), commandLine: line }));
  }
  const found: RunningProcess[] = [];
  for (const pid of (await readdir("/proc")).map(Number).filter(Boolean)) {
    // A process may end between the listing and the reading.
    const words = await readFile(`/proc/${pid}/cmdline`, "utf8").catch(() => "");
    found.push({ pid, commandLine: words.replaceAll("\0", " ") });
  }
  return found;
}

/** Ends each process whose command line has one of `marks`. Call it only under the folder's lock. */
export async function endLeftovers(marks: string[], signal: NodeJS.Signals): Promise<void> {
  const start = performance.now();
  for (;;) {
    const leftovers = (await listProcesses()).filter(({ commandLine }) =>
      marks.some((mark) => commandLine.includes(mark)),
    );
    const [first] = leftovers;
    if (!first) return;
    const waitedMs = performance.now() - start;
    if (waitedMs > 2 * PATIENCE_MS) {
      throw new StartError(`Process ${first.pid} from an earlier start does not end; stop it.`);
    }
    for (const { pid } of leftovers) send(pid, waitedMs > PATIENCE_MS ? "SIGKILL" : signal);
    await sleep(25);
  }
}

function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended by itself, or is another user's. The next look tells which.
  }
}
