import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { createThread } from "../../activities/thread.ts";
import { eventually } from "../support/rove.ts";

test("a thread whose buffers pass the limit, or that fails between questions, is replaced", async () => {
  const ask = createThread("../support/hoarding-thread", import.meta.url, {
    cpuMs: 1e9,
    heapMb: 64,
  });
  expect(await Promise.all([ask(100), ask(1)])).toEqual([undefined, "done"]);
  await ask(0);
  await sleep(300);
  await eventually(async () => expect(await ask(1)).toBe("done"));
});
