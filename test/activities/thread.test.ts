import { expect, test } from "vitest";
import { createThread } from "../../activities/thread.ts";

test("a thread whose buffers pass the limit is replaced", async () => {
  const ask = createThread("../support/hoarding-thread", import.meta.url, {
    cpuMs: 1e9,
    heapMb: 64,
  });
  expect(await Promise.all([ask(100), ask(1)])).toEqual([undefined, "done"]);
});
