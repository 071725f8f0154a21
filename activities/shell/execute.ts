import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import type { Result } from "../tools/tool.ts";

/** Where a command runs, and how everything that it started is ended. */
export type Enclosure = {
  /** The program and arguments that come before bash. */
  prefix: string[];
  cwd: string;
  env: Record<string, string>;
  started(pid: number): void;
  end(): Promise<void>;
};

export const CLEAN_ENVIRONMENT = {
  PATH: "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
  LANG: "C.UTF-8",
  TERM: "dumb",
};

const BASH = ["bash", "--noprofile", "--norc", "-c"];

// One real pipe keeps stdout and stderr in order and lets a script open /dev/stderr, which Node's
// sockets do not. The exit code comes on fd 3 at once, even while a background child holds the pipe.
const WRAPPER = `{ ${BASH.join(" ")} -- "$1" 3>&-; echo $? >&3; } 2>&1 | cat`;

/** How long the last output may take to arrive when a background child keeps the pipe open. */
const FLUSH_MS = 500;

/** Runs a command to its end or its time limit. Nothing that it started is left running. */
export async function execute(
  enclosure: Enclosure,
  job: { command: string; timeoutSeconds: number; signal: AbortSignal; write(text: string): void },
): Promise<Result> {
  const [program = "bash", ...args] = [...enclosure.prefix, ...BASH, WRAPPER, "bash", job.command];
  const child = execa(program, args, {
    cwd: enclosure.cwd,
    env: enclosure.env,
    extendEnv: false,
    stdio: ["ignore", "pipe", "pipe", "pipe"],
    buffer: false,
    reject: false,
    // Its own session: no terminal to type into, and Rove's Ctrl+C does not reach it.
    detached: true,
  });
  if (child.pid !== undefined) enclosure.started(child.pid);
  child.stdout.setEncoding("utf8").on("data", job.write);
  child.stderr.setEncoding("utf8").on("data", job.write);

  const over = new AbortController();
  const limit = new AbortController();
  // After a pause of this process, an exit code that came in time is read first.
  const timer = setTimeout(() => setImmediate(() => limit.abort()), job.timeoutSeconds * 1000);
  const signal = AbortSignal.any([job.signal, limit.signal, over.signal]);
  let exitCode: string | undefined;
  const reported = once(child.stdio[3], "data", { signal }).then(async ([bytes]) => {
    exitCode = String(bytes).trim();
    await sleep(FLUSH_MS, undefined, { signal });
  });
  await Promise.race([child, reported.catch(() => {})]);
  const timedOut = limit.signal.aborted;
  clearTimeout(timer);
  over.abort();
  await enclosure.end();
  await Promise.race([child, sleep(FLUSH_MS)]);
  for (const stream of [child.stdout, child.stderr, child.stdio[3]]) stream.destroy();

  if (exitCode === "0") return { status: "succeeded", output: "" };
  if (exitCode !== undefined) return { status: "failed", output: `[exit code ${exitCode}]` };
  job.signal.throwIfAborted();
  const output = timedOut
    ? `[timed out after ${job.timeoutSeconds} s and was killed]`
    : "[the shell ended without an exit code]";
  return { status: "failed", output };
}
