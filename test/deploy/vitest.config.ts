import { defineConfig } from "vitest/config";

// Each install fetches every package, and one from git builds Rove too.
export default defineConfig({
  test: {
    include: ["test/deploy/*.install.ts"],
    setupFiles: "test/support/each-file.ts",
    testTimeout: 1_800_000,
    hookTimeout: 300_000,
  },
});
