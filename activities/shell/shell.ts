import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import type { Settings } from "../../core/settings.ts";
import type { Command, ShellFacts } from "../../core/shell.ts";
import { readFolderName } from "../../db/retention/folders.ts";
import type { Basics } from "../services.ts";
import type { Result, Run } from "../tools/tool.ts";
import { type Enclosure, execute } from "./execute.ts";
import { encloseOnHost } from "./host.ts";
import { planRailway, type Railway, runOnRailway } from "./railway.ts";
import { encloseInSandbox, planSandbox, type Sandbox } from "./sandbox.ts";

export type Shell = {
  facts: ShellFacts;
  sandbox: Sandbox | undefined;
  /** Only where bubblewrap does not work. */
  railway: Railway | undefined;
  /** Why there is no sandbox, for whoever starts Rove. */
  problem: string | undefined;
  workRoot: string;
};

export function isContainer(): boolean {
  const marked = ["/.dockerenv", "/run/.containerenv"].some((path) => existsSync(path));
  return (
    marked ||
    ["KUBERNETES_SERVICE_HOST", "RAILWAY_ENVIRONMENT_ID", "container"].some(
      (name) => process.env[name],
    )
  );
}

/** Finds out what works here by running a command in the sandbox. */
export async function openShell(
  settings: Settings,
  paths: { dataDir: string; envFile: string | undefined },
): Promise<Shell> {
  const workRoot = join(paths.dataDir, "work");
  const plan = planSandbox(settings, paths);
  const fault = plan ? await probe(plan, join(workRoot, "probe")) : "bubblewrap is not installed";
  const sandbox = fault === undefined ? plan : undefined;
  const railway = sandbox ? undefined : planRailway(settings);
  // In a container, the host level would share a place with Rove's own secrets and nothing else.
  const host = settings.ROVE_HOST_ACCESS ?? !isContainer();
  const without = host
    ? "each command runs unsandboxed and needs an admin's approval"
    : "commands are off until ROVE_HOST_ACCESS=true allows them to run unsandboxed";
  const remedy = settings.RAILWAY_ENVIRONMENT_ID
    ? " Set RAILWAY_TOKEN to use Railway Sandboxes instead."
    : "";
  return {
    facts: {
      levels: [
        ...(sandbox || railway ? (["sandbox", "network"] as const) : []),
        ...(host ? (["host"] as const) : []),
      ],
      sandbox: sandbox
        ? { kind: "bubblewrap", listed: sandbox.listed, showsRootDisk: sandbox.showsRootDisk }
        : railway && { kind: "railway" },
    },
    sandbox,
    railway,
    problem: railway
      ? undefined
      : fault && `There is no sandbox here (${fault}), so ${without}.${remedy}`,
    workRoot,
  };
}

async function probe(sandbox: Sandbox, folder: string): Promise<string | undefined> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  let printed = "";
  const { status } = await execute(await encloseInSandbox(sandbox, folder, false), {
    command: "true",
    timeoutSeconds: 30,
    signal: new AbortController().signal,
    write: (text) => {
      printed += text;
    },
  });
  return status === "succeeded" ? undefined : printed.trim().split("\n")[0] || "bubblewrap failed";
}

export async function runCommand(
  { sandbox, railway, workRoot }: Shell,
  job: Command,
  run: Run,
  { db, log }: Pick<Basics, "db" | "log">,
): Promise<Result> {
  const { command, access, timeoutSeconds } = job;
  const { id, conversationId, signal, write } = run;
  if (railway && access !== "host") return runOnRailway(railway, job, run, log);
  let enclosure: Enclosure;
  try {
    const folder = join(workRoot, await readFolderName(db, conversationId));
    await mkdir(folder, { recursive: true, mode: 0o700 });
    if (access === "host") enclosure = encloseOnHost(folder, id);
    else if (sandbox) enclosure = await encloseInSandbox(sandbox, folder, access === "network");
    else throw new Error("there is no sandbox");
  } catch (error) {
    return {
      status: "failed",
      output: `Not run: the shell could not be prepared (${String(error)}).`,
      isOwnTrouble: true,
    };
  }
  return execute(enclosure, { command, timeoutSeconds, signal, write });
}
