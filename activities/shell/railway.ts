/** The sandbox where bubblewrap cannot run: a Railway machine that lasts for one call. */
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { ConnectOptions, Sandbox as Machine } from "railway";
import { z } from "zod";
import { errorOutline } from "../../core/errors.ts";
import type { Log } from "../../core/log.ts";
import type { Settings } from "../../core/settings.ts";
import type { Command } from "../../core/shell.ts";
import type { Result, Run } from "../tools/tool.ts";
import { checkScript, commandScript, whyUnconfined } from "./railway-scripts.ts";

export type Railway = ConnectOptions;

/** Railway itself destroys a machine that Rove has crashed on, or never heard of, after this long. */
const IDLE_MINUTES = 2;
const HEARTBEAT_MS = 20_000;
const REQUEST_MS = 30_000;
const DESTROY_TRIES = 3;

const Created = z.object({ data: z.object({ sandboxCreate: z.object({ id: z.string() }) }) });

/** Railway sets the environment. A token alone may be a laptop's, meant for Railway's own CLI. */
export function planRailway(settings: Settings): Railway | undefined {
  if (!settings.RAILWAY_TOKEN || !settings.RAILWAY_ENVIRONMENT_ID) return undefined;
  return {
    token: settings.RAILWAY_TOKEN,
    authType: "project-token",
    environmentId: settings.RAILWAY_ENVIRONMENT_ID,
    endpoint: settings.RAILWAY_GRAPHQL_ENDPOINT,
    tcpProxyWsEndpoint: settings.RAILWAY_TCP_PROXY_WS_ENDPOINT,
    verbose: false,
    fetch: ask,
  };
}

function ask(url: string | URL | Request, init?: RequestInit): Promise<Response> {
  const limits = [AbortSignal.timeout(REQUEST_MS), ...(init?.signal ? [init.signal] : [])];
  return fetch(url, { ...init, signal: AbortSignal.any(limits), redirect: "error" });
}

export async function runOnRailway(
  railway: Railway,
  job: Command,
  run: Run,
  log: Log,
): Promise<Result> {
  await using undo = new AsyncDisposableStack();
  const progress = { isSent: false };
  try {
    if (job.command.includes("\0")) throw new Error("the command holds a NUL byte");
    const machine = await createMachine(railway, run.signal, (id) =>
      undo.defer(() => destroyMachine(railway, id, log)),
    );
    const heartbeat = setInterval(() => machine.heartbeat().catch(() => {}), HEARTBEAT_MS);
    undo.defer(() => clearInterval(heartbeat));

    const fault = await whyNotIsolated(machine, job, run.signal);
    if (fault) {
      const output = `Not run: the Railway machine failed its isolation check (${fault}).`;
      return { status: "failed", output, isOwnTrouble: true };
    }
    return await runOn(machine, job, run, progress);
  } catch (error) {
    run.signal.throwIfAborted();
    const cause = error instanceof Error ? error.message : String(error);
    return progress.isSent
      ? { status: "unknown", output: `[the connection to Railway failed: ${cause}]` }
      : {
          status: "failed",
          output: `Not run: Railway gave no working machine (${cause}).`,
          isOwnTrouble: true,
        };
  }
}

/** The SDK gives no id when a machine fails to boot, so the id is taken from Railway's own answer. */
async function createMachine(
  railway: Railway,
  signal: AbortSignal,
  created: (id: string) => void,
): Promise<Machine> {
  const { Sandbox } = await import("railway");
  signal.throwIfAborted();
  let id: string | undefined;
  return Sandbox.create({
    ...railway,
    networkIsolation: "ISOLATED",
    idleTimeoutMinutes: IDLE_MINUTES,
    async fetch(url, init) {
      // Stop ends the wait for the boot, but not the request that names the machine.
      if (id) return ask(url, { ...init, signal: init?.signal ?? signal });
      const response = await ask(url, init);
      const body: unknown = await response
        .clone()
        .json()
        .catch(() => undefined);
      id = Created.safeParse(body).data?.data.sandboxCreate.id;
      if (id) created(id);
      return response;
    },
  });
}

async function destroyMachine(railway: Railway, id: string, log: Log): Promise<void> {
  const { Sandbox, SandboxNotFoundError } = await import("railway");
  for (let tries = 1; ; tries++) {
    try {
      const machine = await Sandbox.connect(id, railway);
      if (!machine.status.startsWith("DESTROY")) await machine.destroy();
      return;
    } catch (error) {
      if (error instanceof SandboxNotFoundError) return;
      if (tries === DESTROY_TRIES) {
        const details = { machineId: id, error: errorOutline(error) };
        return log.warn(details, "A Railway machine is left to its idle timeout");
      }
      await sleep(250 * tries);
    }
  }
}

/** Asks Railway what it made, and then tries the very walls that the command will get. */
async function whyNotIsolated(
  machine: Machine,
  { access }: Command,
  signal: AbortSignal,
): Promise<string | undefined> {
  if (machine.networkIsolation !== "ISOLATED") return "it is on the private network";
  if (machine.domains.length > 0) return "it has a public domain";
  if (machine.idleTimeoutMinutes !== IDLE_MINUTES) return "it would outlast a crash of Rove";
  const { stdout, stderr } = await machine.exec(checkScript(access), {
    ephemeral: true,
    maxOutputBytes: 10_000,
    signal: AbortSignal.any([signal, AbortSignal.timeout(2 * REQUEST_MS)]),
  });
  return whyUnconfined(access, stdout, stderr);
}

/**
 * The SDK may connect twice. The command travels as input, which is written once, to one
 * connection, and it starts only when its last byte has come. Losing the connection kills it.
 */
async function runOn(
  machine: Machine,
  job: Command,
  { signal, write }: Run,
  progress: { isSent: boolean },
): Promise<Result> {
  const stalled = new AbortController();
  const patience = setTimeout(() => stalled.abort(new Error("no answer")), 2 * REQUEST_MS);
  const session = machine.exec(commandScript(job), {
    ephemeral: true,
    stdin: true,
    timeoutSec: job.timeoutSeconds,
    captureOutput: false,
    onStdout: write,
    onStderr: write,
    signal: AbortSignal.any([signal, stalled.signal]),
  });
  await session.stdin.write(job.command).finally(() => clearTimeout(patience));
  progress.isSent = true;
  await session.stdin.write("\0");

  // Destroying the machine is quicker and surer than the SDK's wait for a signal to work.
  const over = new AbortController();
  const stopped = once(signal, "abort", { signal: over.signal }).then(() => undefined);
  const ending = await Promise.race([session, stopped]).finally(() => over.abort());
  if (!ending) throw signal.reason;
  if (ending.exitCode === 0) return { status: "succeeded", output: "" };
  const output = ending.timedOut
    ? `[timed out after ${job.timeoutSeconds} s and was killed]`
    : `[exit code ${ending.exitCode}]`;
  return { status: "failed", output };
}
