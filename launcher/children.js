/** Runs the launcher's two kinds of child: a step of set-up, and the program that was asked for. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { isatty } from "node:tty";
import { ROOT } from "./places.js";

/** @type {NodeJS.Signals[]} */
const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

/** A reason why set-up cannot go on, in words that say what to do. */
export class SetupError extends Error {}

/** What to do if npm is killed. It changes with the child that is running. */
let onOrphaned = () => exitBy("SIGHUP");

/**
 * Turns a failure of set-up into its message and exit code 1.
 * @param {() => Promise<void>} main
 * @returns {Promise<void>}
 */
export async function launch(main) {
  try {
    await main();
  } catch (error) {
    // A system error, such as a folder that cannot be written, names its own cause.
    if (!(error instanceof SetupError || (error instanceof Error && "syscall" in error)))
      throw error;
    console.error(error.message);
    process.exitCode = 1;
  }
}

/**
 * npm cannot pass on a SIGKILL, so its death is noticed from here.
 * @returns {void}
 */
export function endWithParent() {
  const parent = process.ppid;
  const timer = setInterval(() => {
    if (process.ppid === parent) return;
    clearInterval(timer);
    onOrphaned();
  }, 100).unref();
}

/**
 * Runs a command of set-up under one line of progress. Its output is shown only if it fails.
 * @param {string} title
 * @param {string[]} command
 * @param {{ lock: import("node:net").Server, env?: NodeJS.ProcessEnv }} options
 * @returns {Promise<void>}
 */
export async function step(title, [program = "", ...args], { lock, env }) {
  const start = performance.now();
  process.stderr.write(`${title} ...`);
  const dots = setInterval(() => process.stderr.write("."), 2000);
  // The child shares the lock, which then lasts as long as the work, even if the launcher is killed.
  const shared = /** @type {import("node:stream").Stream} */ (/** @type {unknown} */ (lock));
  const child = spawn(program, args, {
    cwd: ROOT,
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "pipe", shared],
    detached: true,
  });
  /** @type {Buffer[]} */
  const output = [];
  for (const stream of [child.stdout, child.stderr])
    stream?.on("data", (data) => output.push(data));

  /** @type {(signal: NodeJS.Signals) => void} */
  const interrupt = (signal) => {
    process.stderr.write(" stopped\n");
    if (child.pid && child.exitCode === null) process.kill(-child.pid, "SIGTERM");
    exitBy(signal);
  };
  const restore = onStop(interrupt, () => interrupt("SIGHUP"));
  const [code] = await once(child, "close").catch((error) => {
    output.push(Buffer.from(`${error.message}\n`));
    return [1];
  });
  restore();
  clearInterval(dots);
  if (code !== 0) {
    process.stderr.write(` failed\n${Buffer.concat(output)}`);
    throw new SetupError(`${title} failed, for the reason above.`);
  }
  process.stderr.write(` done in ${((performance.now() - start) / 1000).toFixed(1)} s\n`);
}

/**
 * Runs a program in the launcher's place: same terminal, same signals, same exit code.
 * @param {string[]} command
 * @param {{ isServer?: boolean }} [options] A server counts repeated signals as one, and exits when
 *   its IPC channel closes, so that it cannot outlive the launcher.
 * @returns {Promise<void>}
 */
export async function handOver([program = "", ...args], { isServer = false } = {}) {
  const child = spawn(program, args, {
    stdio: isServer ? ["inherit", "inherit", "inherit", "ipc"] : "inherit",
  });
  const terminalSendsCtrlC = !isServer && [0, 1, 2].some(isatty);
  const restore = onStop(
    (signal) => {
      if (signal !== "SIGINT" || !terminalSendsCtrlC) child.kill(signal);
    },
    () => (child.connected ? child.disconnect() : child.kill()),
  );
  const [code, signal] = /** @type {[number | null, NodeJS.Signals]} */ (await once(child, "exit"));
  restore();
  process.exitCode = code ?? 128 + constants.signals[signal];
}

/**
 * @param {(signal: NodeJS.Signals) => void} signalled
 * @param {() => void} orphaned
 * @returns {() => void} Takes both handlers off again.
 */
function onStop(signalled, orphaned) {
  const before = onOrphaned;
  onOrphaned = orphaned;
  for (const signal of STOP_SIGNALS) process.on(signal, signalled);
  return () => {
    onOrphaned = before;
    for (const signal of STOP_SIGNALS) process.off(signal, signalled);
  };
}

/**
 * @param {NodeJS.Signals} signal
 * @returns {void}
 */
function exitBy(signal) {
  process.exit(128 + constants.signals[signal]);
}
