// A build step: bundling at start-up would cost seconds.
import { writeFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { bundleWorkflowCode, DefaultLogger } from "@temporalio/worker";
import { BUNDLE_PATH } from "./worker.ts";

const { code } = await bundleWorkflowCode({
  workflowsPath: fileURLToPath(new URL("../workflows/index.js", import.meta.url)),
  logger: new DefaultLogger("WARN"),
});
await writeFile(BUNDLE_PATH, code);
