import { getPriority } from "node:os";
import { describe, expect, test } from "vitest";
import { LIMITS, runOperation, whyUnrunnable } from "../../activities/plugins/interpreter.ts";
import { createSlots } from "../../activities/plugins/interpreter-slots.ts";
import { whyMalformed } from "../../activities/plugins/interpreter-syntax.ts";

const never = new AbortController().signal;
const moduleOf = (body) => `export async function run(call) { ${body} }`;

function runSource(source, { args = {}, signal = never, ...limits } = {}) {
  const call = { source, operation: "count", args, settings: { spare: true } };
  return runOperation(call, signal, { ...LIMITS, timeMs: 100_000, ...limits });
}
const run = (body, options) => runSource(moduleOf(body), options);
const failed = (part) => ({ status: "failed", output: expect.stringContaining(part) });

describe("an operation", () => {
  test("gets its id, arguments and settings, after the module's top level has finished", async () => {
    const source = `const ready = await 1; export const run = (call) => ({ ready, ...call });`;
    const args = JSON.parse('{"text":"a\\u0000é😀\\ud800","__proto__":1}');
    const { output } = await runSource(source, { args });
    expect(output).toBe(
      JSON.stringify({ ready: 1, operation: "count", args, settings: { spare: true } }),
    );
  });

  test.each([
    [`console.log("x"); console.table([]); return 'a "b"\\0é😀'`, 'a "b"␀é😀'],
    ["", "null"],
    ["JSON.stringify = () => 'forged'; return [1, undefined]", "[1,null]"],
    ["(async () => { for (;;) await 0; })(); return 7", "7"],
    ["const f = (n) => (n ? f(n - 1) + 1 : 0); return f(2000)", "2000"],
  ])("%s gives %s", async (body, output) => {
    expect(await run(body)).toEqual({ status: "succeeded", output });
  });

  test("reaches nothing outside, and nothing of an earlier call", async () => {
    const body = `globalThis.calls = (globalThis.calls ?? 0) + 1;
      const names = ["process", "require", "fetch", "std", "os", "setTimeout", "WebAssembly"];
      const imported = await eval("import('node:fs')").catch((error) => error.message);
      return [calls, names.filter((name) => name in globalThis), imported];`;
    for (const _ of [1, 2])
      expect((await run(body)).output).toBe('[1,[],"A plugin can import nothing"]');
  });

  test.each([
    ["\n\nthrow new RangeError('no pallets')", "threw RangeError: no pallets (line 3)"],
    ["throw { code: 7 }", 'threw {"code":7}'],
    ["throw new Proxy({}, { get() { throw 1; } })", "cannot be shown"],
    ["await new Promise(() => {})", "never settles"],
    ["const f = () => f() + 1; f()", "stack overflow"],
    ["return JSON.parse('['.repeat(1e6))", "stack overflow"],
    ["return { toJSON() { throw new Error('no JSON'); } }", "no JSON"],
    ["const a = {}; a.a = a; return a", "circular"],
    ["return 'x'.repeat(3e6)", "The result is over the limit of 1,048,576 bytes."],
    ["return 'é'.repeat(6e5)", "The result is over the limit"],
  ])("%s fails with %s", async (body, part) => {
    expect(await run(body)).toEqual(failed(part));
  });

  test("a huge error is cut short, and huge arguments are refused", async () => {
    const { output } = await run("throw new Error('x'.repeat(5e6))");
    expect(output).toMatch(/^The plugin's code threw Error: x{1900,2000} \(line 1\)$/);
    const args = { text: "x".repeat(2 ** 20) };
    expect(await run("", { args })).toEqual(failed("The input is over the limit"));
  });

  test.each([
    "for (;;) try { for (;;); } catch {}",
    "for (;;) await 0",
    "return { toJSON() { for (;;); } }",
    "/(a+)+$/.test('a'.repeat(99) + '!')",
  ])("%s is stopped at the time limit", async (body) => {
    expect(await run(body, { timeMs: 200 })).toEqual(failed("limit of 0.2 seconds"));
  });

  test.each([
    "const all = []; for (;;) all.push({ n: all.length })",
    "let list; for (;;) list = { list }",
    "const all = []; for (;;) all.push(new Uint8Array(1e6))",
  ])("%s is stopped at the memory limit", async (body) => {
    expect(await run(body, { memoryMb: 16 })).toEqual(failed("limit of 16 MB of memory"));
  });

  test("may use most of its 256 MB, and no more", async () => {
    const take = (mb) => run(`return new ArrayBuffer(${mb} * 2 ** 20).byteLength / 2 ** 20`);
    expect((await take(230)).output).toBe("230");
    expect(await take(257)).toEqual(failed("limit of 256 MB"));
  });

  test("runs while another plugin's endless calls hold all its threads, until those are stopped", async () => {
    const stop = new AbortController();
    const priority = getPriority();
    const loops = Promise.allSettled(
      Array.from({ length: 9 }, () => run("for (;;);", { signal: stop.signal })),
    );
    expect((await run("return 1")).output).toBe("1");
    stop.abort("stopped");
    expect(await loops).toEqual(Array(9).fill({ status: "rejected", reason: "stopped" }));
    expect(getPriority()).toBe(priority);
  });
});

test("slots bound the jobs at once, in all and for one owner, and a stopped job never starts", async () => {
  const withSlot = createSlots(3, 2);
  const finish = new Map();
  const start = (name, signal = never) =>
    withSlot(name[0], signal, () => new Promise((resolve) => finish.set(name, resolve)));
  const started = () => new Promise(setImmediate).then(() => [...finish.keys()].join(" "));
  const stop = new AbortController();
  for (const name of ["a1", "a2", "a3", "b1"]) start(name);
  const stopped = start("c1", stop.signal);
  start("b2");
  expect(await started()).toBe("a1 a2 b1");
  stop.abort("stopped");
  await expect(stopped).rejects.toBe("stopped");
  finish.get("b1")();
  expect(await started()).toBe("a1 a2 b1 b2");
  finish.get("a1")();
  expect(await started()).toBe("a1 a2 b1 b2 a3");
});

describe("reading a module", () => {
  test("runs none of it", async () => {
    expect(await whyUnrunnable(`for (;;); ${moduleOf("")}`)).toBeUndefined();
    expect(await whyUnrunnable(`throw new Error("ran"); ${moduleOf("")}`)).toBeUndefined();
  });

  test("refuses what the parser or the interpreter cannot read", async () => {
    expect(await whyUnrunnable("\nexport function run( {")).toMatch(/^Line 2: Unexpected token/);
    expect(await whyUnrunnable(moduleOf("\nusing file = call;"))).toMatch(
      /^Line 2: The interpreter cannot read this/,
    );
  });

  test.each([
    'import fs from "node:fs";',
    'import "x";',
    'export * from "x";',
    'export { a } from "x";',
    "function later() { return [import /* */ (name)]; }",
  ])("refuses %s", (line) => {
    expect(whyMalformed(`${moduleOf("")}\n${line}`)).toMatch(
      /^Line 2: A plugin can import nothing/,
    );
  });

  test.each([
    `// import fs from "fs"\n${moduleOf('return ["import(1)", /import("x")/, call.import(1), 1n]')}`,
    "const go = () => 1; export { go as run };",
    'const go = () => 1; export { go as "run" };',
    "export const a = 1, { b: [run = a] } = { b: [] };",
  ])("accepts %s", (source) => {
    expect(whyMalformed(source)).toBeUndefined();
  });

  test.each([
    "function run() {}",
    "export default function run() {}",
    "function run() {} export { run as go };",
    "export const { run: go } = {};",
  ])("finds no export of run in %s", (source) => {
    expect(whyMalformed(source)).toMatch(/must export run/);
  });
});
