/** One real Postgres and one real Temporal for the whole run, started by the product's own code. */
import { mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";
import { startServices } from "../../cli/serve/services.ts";
import { removeFolder } from "./remove-folder.ts";

declare module "vitest" {
  interface ProvidedContext {
    services: { databaseUrl: string; temporalAddress: string; temporalUiUrl: string };
  }
}

export default async function setUp(project: TestProject) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "rove-services-")));
  // An interrupted run skips the teardown. Exiting, unlike dying of the signal, ends the services.
  process.on("exit", () => removeFolder(folder));
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(1));

  const { addresses, stop } = await startServices({ TEMPORAL_NAMESPACE: "default" }, folder, {
    signal: new AbortController().signal,
    onRestart() {},
    onFailure: console.error,
  });
  project.provide("services", { ...addresses, temporalUiUrl: String(addresses.temporalUiUrl) });
  return stop;
}
