import { defineConfig } from "vitest/config";
import base from "../../vitest.config.ts";

/** The full fault run starts its own Postgres and Temporal, and ends by itself if it stalls. */
export default defineConfig({
  test: { ...base.test, include: ["test/faults/full.run.ts"], globalSetup: [], testTimeout: 0 },
});
