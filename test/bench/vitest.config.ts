import { defineConfig } from "vitest/config";
import base from "../../vitest.config.ts";

/** Benchmarks use the tests' harness, one at a time, and are no part of `npm test`. */
export default defineConfig({
  test: { ...base.test, include: ["test/bench/*.bench.ts"], maxWorkers: 1, testTimeout: 1_800_000 },
});
