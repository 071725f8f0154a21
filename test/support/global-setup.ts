/** One real Postgres and one real Temporal for the whole run, started by the product's own code. */
import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";
import { startServices } from "../../cli/serve/services.ts";

declare module "vitest" {
  interface ProvidedContext {
    services: { databaseUrl: string; temporalAddress: string; temporalUiUrl: string };
  }
}

export default async function setUp(project: TestProject) {
  const folder = await realpath(await mkdtemp(join(tmpdir(), "rove-services-")));
  const services = await startServices({ TEMPORAL_NAMESPACE: "default" }, folder, {
    signal: new AbortController().signal,
    onRestart() {},
    onFailure: console.error,
  });
  const { addresses } = services;
  project.provide("services", { ...addresses, temporalUiUrl: String(addresses.temporalUiUrl) });
  return async () => {
    await services.stop();
    await rm(folder, { recursive: true, force: true });
  };
}
