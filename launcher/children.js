/** Runs the launcher's two kinds of child: a step of set-up, and the program that was asked for. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { isatty } from "node:tty";
import { ROOT } from "./places.js";

/** @type {NodeJS.Signals[]} */
const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

// Descriptor 3 closes when the launcher ends, however it ends, and the step's whole process group
// then follows. No step can go on writing under the next launcher's feet.
const TETHERED = '(read _ <&3; kill -9 0) >/dev/null & exec "$@" 2>&1 3<&-';

/** A reason why set-up cannot go on, in words that say what to do. */
export class SetupError extends Error {}

/**
 * What to do if npm is killed.
 * @type {() => void}
 */
let onOrphaned = () => process.exit(1);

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
 * @param {NodeJS.ProcessEnv} [env]
 * @returns {Promise<void>}
 */
export async function step(title, command, env) {
  const start = performance.now();
  process.stderr.write(`${title} ...`);
  const dots = setInterval(() => process.stderr.write("."), 2000);
  const child = spawn("/bin/sh", ["-c", TETHERED, "sh", ...command], {
    cwd: ROOT,
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "ignore", "pipe"],
    detached: true,
  });
  /** @type {Buffer[]} */
  const output = [];
  child.stdout?.on("data", (data) => output.push(data));
  child.on("exit", () => child.stdio[3]?.destroy());
  const [code] = await once(child, "close");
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
  for (const signal of STOP_SIGNALS) {
    process.on(signal, () => {
      if (signal !== "SIGINT" || !terminalSendsCtrlC) child.kill(signal);
    });
  }
  onOrphaned = () => (child.connected ? child.disconnect() : child.kill());
  const [code, signal] = /** @type {[number | null, NodeJS.Signals]} */ (await once(child, "exit"));
  process.exitCode = code ?? 128 + constants.signals[signal];
}
