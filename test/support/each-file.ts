import * as fc from "fast-check";
import { afterAll, afterEach } from "vitest";
import { checks, cleanups } from "./rove.ts";

fc.configureGlobal({ seed: Number(process.env.ROVE_TEST_SEED ?? 1) });

afterEach(() => {
  for (const check of checks) check();
});

afterAll(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});
