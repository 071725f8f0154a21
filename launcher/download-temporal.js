/** Puts `temporal` into the given folder through Temporal's SDK, which downloads only to start it. */
import { mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { Runtime } from "@temporalio/worker";

// The version in environment.yml.
const VERSION = "v1.7.0";

const [folder = ""] = process.argv.slice(2);
mkdirSync(folder, { recursive: true });
const server = await Runtime.instance().createEphemeralServer({
  type: "dev-server",
  exe: {
    type: "cached-download",
    downloadDir: folder,
    version: VERSION,
    ttl: 24 * 60 * 60 * 1000,
    sdkName: "sdk-typescript",
    sdkVersion: "",
  },
  namespace: "default",
  ip: "127.0.0.1",
  port: null,
  uiPort: null,
  dbFilename: null,
  ui: false,
  log: { format: "pretty", level: "error" },
  extraArgs: [],
  startupTimeout: 60_000,
});
await Runtime.instance().shutdownEphemeralServer(server);
renameSync(join(folder, `temporal-${VERSION}`), join(folder, "temporal"));
