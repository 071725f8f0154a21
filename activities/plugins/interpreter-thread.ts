// Runs in a worker thread, started by interpreter.ts for one job. Nothing is freed: the thread ends.
// Every call pays for this file's imports, so they stay few.

import { getPriority, setPriority } from "node:os";
import { parentPort, workerData } from "node:worker_threads";
import { newQuickJSWASMModule, newVariant, RELEASE_SYNC } from "quickjs-emscripten";
import { excerpt, plural, storable } from "../../core/text.ts";
import type { Result } from "../tools/tool.ts";
import type { Job } from "./interpreter.ts";

// Node has this global, and TypeScript declares it only among the browser's.
declare const WebAssembly: {
  Memory: new (pages: { initial: number; maximum: number }) => { grow(pages: number): number };
};

const MODULE = "plugin.js";
const PAGES_PER_MB = 16;
const STACK_BYTES = 2 ** 20;
const GIVE_WAY_AFTER_MS = 1000;
const MAX_ERROR_LENGTH = 2000;

/**
 * Runs inside the interpreter, so that a getter or `toJSON` is under the same limits as the rest.
 * It answers with a letter, for text, JSON or an error, and then JSON, which carries any character.
 */
const CALLER = `(async (input) => {
  const { parse, stringify } = JSON;
  const call = parse(input);
  globalThis.console = new Proxy({}, { get: () => () => {} });
  try {
    const { run } = await import("${MODULE}");
    if (typeof run !== "function") throw new TypeError("The export run is not a function");
    const value = await run(call);
    return (typeof value === "string" ? "T" : "J") + (stringify(value) ?? "null");
  } catch (error) {
    let text = "a value that cannot be shown";
    try {
      const isData = typeof error === "object" && !(error instanceof Error);
      text = (isData ? stringify(error) : String(error)).slice(0, ${MAX_ERROR_LENGTH});
      const line = /${MODULE}:(\\d+)/.exec(error.stack);
      if (line) text += " (line " + line[1] + ")";
    } catch {}
    return "E" + stringify("" + text);
  }
})`;

const { source, input, limits }: Job = workerData;

// Pages cost nothing until they are used. With all of them there, a wish for more means none are left.
const pages = limits.memoryMb * PAGES_PER_MB;
const wasmMemory = new WebAssembly.Memory({ initial: pages, maximum: pages });
let ranOutOfMemory = false;
wasmMemory.grow = (): never => {
  ranOutOfMemory = true;
  throw new RangeError("Out of memory");
};
const silence = { print: (): void => {}, printErr: (): void => {} };
const variant = newVariant(RELEASE_SYNC, { wasmMemory, emscriptenModule: silence as object });
const runtime = (await newQuickJSWASMModule(variant)).newRuntime();
runtime.setMaxStackSize(STACK_BYTES);
const context = runtime.newContext();

function fail(output: string): Result {
  return {
    status: "failed",
    output: ranOutOfMemory
      ? `The plugin's code was stopped at the limit of ${limits.memoryMb} MB of memory.`
      : storable(output),
  };
}

/** A long call leaves the processor to the server and to short calls. Only Linux ranks single threads. */
function giveWaySoon(): void {
  if (process.platform !== "linux") return;
  const deadline = performance.now() + GIVE_WAY_AFTER_MS;
  let gaveWay = false;
  runtime.setInterruptHandler(() => {
    if (!gaveWay && performance.now() > deadline) {
      gaveWay = true;
      setPriority(Math.min(19, getPriority() + 10));
    }
    return false;
  });
}

function run(json: string): Result {
  giveWaySoon();
  runtime.setModuleLoader((name) =>
    name === MODULE ? source : { error: new Error("A plugin can import nothing") },
  );
  const caller = context.evalCode(CALLER, "rove.js", { type: "global" }).unwrap();
  const promise = context.callFunction(caller, context.undefined, context.newString(json)).unwrap();
  // One at a time, so that work which the plugin left behind does not hold up its answer.
  while (context.getPromiseState(promise).type === "pending" && runtime.hasPendingJob())
    runtime.executePendingJobs(1);

  const state = context.getPromiseState(promise);
  if (state.type === "pending")
    return fail("The plugin's code waits for a promise that never settles.");
  if (state.type === "rejected")
    return fail("The plugin's code threw a value that cannot be shown.");
  const tooLong = `The result is over the limit of ${plural(limits.resultBytes, "byte")}.`;
  const length = context.getNumber(context.getProp(state.value, "length"));
  if (!(length <= limits.resultBytes + 1)) return fail(tooLong);
  const answer = context.getString(state.value);
  const [kind, text] = [answer[0], answer.slice(1)];
  if (kind === "E")
    return fail(`The plugin's code threw ${excerpt(JSON.parse(text), MAX_ERROR_LENGTH + 20)}`);
  if (Buffer.byteLength(text) > limits.resultBytes) return fail(tooLong);
  return { status: "succeeded", output: storable(kind === "T" ? JSON.parse(text) : text) };
}

async function check(): Promise<Result> {
  const fault = (await import("./interpreter-syntax.ts")).whyMalformed(source);
  if (fault) return fail(fault);
  // The parser knows newer syntax than the interpreter may.
  const { error } = context.evalCode(source, MODULE, { type: "module", compileOnly: true });
  if (!error) return { status: "succeeded", output: "" };
  const { message, lineNumber = 1 } = context.dump(error);
  return fail(`Line ${lineNumber}: The interpreter cannot read this: ${excerpt(message, 200)}.`);
}

parentPort?.postMessage("started");
try {
  parentPort?.postMessage(input === undefined ? await check() : run(input));
} catch (error) {
  // Some of the interpreter's own recursion uses up the thread's stack before its own.
  if (!(error instanceof RangeError || ranOutOfMemory)) throw error;
  parentPort?.postMessage(fail("The plugin's code nests too deeply: stack overflow."));
}
