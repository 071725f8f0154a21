import { on } from "node:events";
import { extname } from "node:path";
import { Worker } from "node:worker_threads";
import { Refusal } from "../../core/errors.ts";
import type { JsonObject } from "../../core/json.ts";
import type { Manifest } from "../../core/plugins/fields.ts";
import type { SettingValues } from "../../core/plugins/settings.ts";
import { overLimit } from "../../core/text.ts";
import { whyUnusable } from "../schemas/index.ts";
import type { Result } from "../tools/tool.ts";
import { createSlots } from "./interpreter-slots.ts";

export type OperationCall = {
  source: string;
  operation: string;
  args: JsonObject;
  settings: SettingValues;
};

export const LIMITS = {
  /** From when the plugin's code starts, so that waiting for a thread costs a call nothing. */
  timeMs: 15_000,
  /** At least 16, which the interpreter needs to start. */
  memoryMb: 256,
  argumentBytes: 2 ** 20,
  resultBytes: 2 ** 20,
};
export type Limits = typeof LIMITS;

/** Without `input`, the JSON that `run` is given, the source is only read. */
export type Job = { source: string; input?: string; limits: Limits };

const MAX_THREADS = 8;
const MAX_THREADS_PER_PLUGIN = 4;
const withThread = createSlots(MAX_THREADS, MAX_THREADS_PER_PLUGIN);

/** A thread lives for one job, so that ending it stops any loop and gives all its memory back. */
async function perform(job: Job, signal: AbortSignal): Promise<Result> {
  const url = import.meta.url;
  const thread = new Worker(new URL(`./interpreter-thread${extname(url)}`, url), {
    workerData: job,
    execArgv: [],
    env: {},
    resourceLimits: { maxOldGenerationSizeMb: 256, stackSizeMb: 32 },
  });
  // An error that comes while the thread is being ended must not end the server.
  thread.on("error", () => {});
  const late = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  try {
    const options = { signal: AbortSignal.any([signal, late.signal]), close: ["exit"] };
    for await (const [message] of on(thread, "message", options)) {
      if (message !== "started") return message;
      timer = setTimeout(() => late.abort(), job.limits.timeMs);
    }
    throw new Error("The interpreter's thread ended without an answer.");
  } catch (error) {
    signal.throwIfAborted();
    if (!timer) throw error;
    const output = late.signal.aborted
      ? `The plugin's code was stopped at the limit of ${job.limits.timeMs / 1000} seconds.`
      : "The plugin's code broke its interpreter.";
    return { status: "failed", output };
  } finally {
    clearTimeout(timer);
    await thread.terminate();
  }
}

/** Whatever the plugin's code does wrong is a failed result. It throws once `signal` fires. */
export async function runOperation(
  { source, operation, args, settings }: OperationCall,
  signal: AbortSignal,
  limits: Limits = LIMITS,
): Promise<Result> {
  if (Buffer.byteLength(JSON.stringify(args)) > limits.argumentBytes)
    return { status: "failed", output: overLimit("The input", limits.argumentBytes, "bytes") };
  const input = JSON.stringify({ operation, args, settings });
  return withThread(source, signal, () => perform({ source, input, limits }, signal));
}

/** Why this is no module that Rove could run, as a sentence. None of it runs, its top level included. */
export async function whyUnrunnable(source: string): Promise<string | undefined> {
  const { signal } = new AbortController();
  const job = { source, limits: LIMITS };
  const { status, output } = await withThread(source, signal, () => perform(job, signal));
  return status === "failed" ? output : undefined;
}

/** The checks that `parseManifest` leaves out because they need a thread: code and schemas. */
export async function refuseUnusable({ execution, operations }: Manifest): Promise<void> {
  const fault = execution && (await whyUnrunnable(execution.source));
  if (fault) throw new Refusal(400, `execution.source: ${fault}`);
  for (const [index, { inputSchema }] of operations.entries()) {
    const why = await whyUnusable(inputSchema);
    if (why) throw new Refusal(400, `operations.${index}.inputSchema: ${why}`);
  }
}
