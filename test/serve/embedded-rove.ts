/** Rove as its users start it: through `bin/rove.js`, on its own embedded Postgres and Temporal. */
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { expect } from "vitest";
import { createClient } from "../../core/api/client.ts";
import { ADMIN, cleanups, eventually, signIn } from "../support/rove.ts";

export const SERVE = [join(import.meta.dirname, "../../bin/rove.js"), "serve"];

export async function temporaryFolder() {
  const folder = await realpath(await mkdtemp(join(tmpdir(), "rove serve ")));
  cleanups.push(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

/** Runs Node in a process group of its own, with the IPC channel that the launcher gives a server. */
export function launch(args: string[], env: Record<string, string>) {
  const { PATH, HOME, XDG_CACHE_HOME } = process.env;
  const child = spawn(process.execPath, ["--", ...args], {
    env: { PATH, HOME, XDG_CACHE_HOME, ...env },
    stdio: ["ignore", "pipe", "pipe", "ipc"],
    detached: true,
  });
  const printed = { stdout: "", stderr: "" };
  const streamsEnded = (["stdout", "stderr"] as const).map(async (name) => {
    for await (const text of child[name]?.setEncoding("utf8") ?? []) printed[name] += text;
  });
  const ended = Promise.all([once(child, "exit"), ...streamsEnded]).then(() => ({
    exitCode: child.exitCode,
    ...printed,
  }));
  cleanups.push(() => {
    child.kill("SIGTERM");
    return ended;
  });

  /** Waits for a line of output, and fails at once if the process ends without it. */
  async function prints(pattern: RegExp) {
    const seen = () => pattern.test(printed.stdout + printed.stderr);
    await eventually(() => expect(seen() || child.exitCode !== null).toBe(true));
    expect(printed.stdout + printed.stderr).toMatch(pattern);
  }
  return {
    child,
    printed,
    ended,
    prints,
    running: () => prints(/Rove is running at/),
    async setupLink() {
      await prints(/#secret=\w+\n/);
      return new URL(/\S+#secret=\w+/.exec(printed.stdout)?.[0] ?? "");
    },
    /** As a terminal does it. */
    signalGroup: (signal: NodeJS.Signals) => process.kill(-Number(child.pid), signal),
    descendants: () => descendantsOf(child),
  };
}

/** Creates the admin through the printed link, and gives a client that is signed in. */
export async function followSetupLink({ origin, hash }: URL) {
  const setupSecret = hash.replace("#secret=", "");
  await createClient(origin).call("setUp", { body: { ...ADMIN, setupSecret } });
  return createClient(origin, { cookie: await signIn(origin), origin });
}

export async function readMarks(dataDir: string, conversationId: string) {
  const file = join(dataDir, "work", conversationId, "marks.txt");
  return (await readFile(file, "utf8").catch(() => "")).split("\n").filter(Boolean);
}

type Listed = { pid: number; parent: number; command: string };

async function liveProcesses(): Promise<Listed[]> {
  const { stdout } = await execa({ lines: true })`ps -A -ww -o pid= -o ppid= -o stat= -o args=`;
  return stdout
    .map((line) => line.trim().split(/ +/))
    .filter(([, , state]) => !state?.startsWith("Z"))
    .map(([pid, parent, , ...words]) => ({
      pid: Number(pid),
      parent: Number(parent),
      command: words.join(" "),
    }));
}

async function descendantsOf({ pid }: ChildProcess) {
  const all = await liveProcesses();
  const under = (root: number | undefined): Listed[] =>
    all.filter(({ parent }) => parent === root).flatMap((each) => [each, ...under(each.pid)]);
  return under(pid);
}

/** Those of `processes` that still run. */
export async function survivors(processes: Listed[]) {
  return (await liveProcesses()).filter(({ pid }) => processes.some((each) => each.pid === pid));
}
