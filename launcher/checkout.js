/** Brings a checkout's packages and build up to date, and skips what is fresh. */
import { createHash } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { step } from "./children.js";
import { withLock } from "./lock.js";
import { ROOT } from "./places.js";

const STAMPS = join(ROOT, "node_modules", ".rove");
// npm's own list of what it installed. It changes when an older Node's npm leaves packages out.
const INSTALLED = "node_modules/.package-lock.json";
const SERVER = ["core", "db", "workflows", "activities", "temporal", "api", "cli"];

/**
 * @typedef {object} Stage
 * @property {string} name
 * @property {string[]} inputs
 * @property {() => string[]} outputs
 * @property {() => Promise<void>} run
 */

/**
 * @param {string} name
 * @returns {string}
 */
export function tool(name) {
  return join(ROOT, "node_modules", ".bin", name);
}

/** @returns {Promise<void>} */
export function installPackages() {
  return refresh({
    name: "packages",
    inputs: ["package.json", "package-lock.json"],
    outputs: () => [INSTALLED],
    run() {
      // `ci` starts afresh, which an interrupted install needs and a finished one does not.
      const command = existsSync(join(ROOT, INSTALLED)) ? ["install", "--no-save"] : ["ci"];
      rmSync(join(ROOT, INSTALLED), { force: true });
      const options = ["--include=dev", "--include=optional", "--no-audit", "--no-fund"];
      return step("Installing npm packages", ["npm", ...command, ...options], {
        // Under `npm install --global`, this npm would inherit that word.
        npm_config_global: "false",
        npm_config_location: "project",
      });
    },
  });
}

/**
 * @param {string} node
 * @returns {Promise<void>}
 */
export async function build(node) {
  await refresh({
    name: "server",
    inputs: [...SERVER, "package.json", "tsconfig.json", INSTALLED],
    outputs: () => entries("dist").filter((path) => path !== join("dist", "web")),
    async run() {
      await step("Compiling the server", [tool("tsc")]);
      await step("Bundling the workflows", [node, "dist/temporal/bundle.js"]);
    },
  });
  await refresh({
    name: "web",
    inputs: ["web", "core", INSTALLED],
    outputs: () => ["dist/web"],
    run: () =>
      step("Building the web app", [tool("vite"), "build", "web"], { NODE_ENV: "production" }),
  });
}

/**
 * A stamp covers the outputs too, so that one that was deleted or half written is made again.
 * @param {Stage} stage
 * @returns {Promise<void>}
 */
function refresh({ name, inputs, outputs, run }) {
  return withLock(ROOT, async () => {
    const file = join(STAMPS, name);
    const source = `${process.platform} ${process.arch} ${fingerprint(inputs)}`;
    /** @type {() => string} */
    const stamp = () => `${source} ${fingerprint(outputs())}`;
    if (existsSync(file) && readFileSync(file, "utf8") === stamp()) return;
    await run();
    mkdirSync(STAMPS, { recursive: true });
    writeFileSync(file, stamp());
  });
}

/**
 * @param {string[]} paths
 * @returns {string}
 */
function fingerprint(paths) {
  const hash = createHash("sha256");
  for (const file of paths.flatMap(filesUnder)) {
    hash.update(`\0${file}\0`).update(readFileSync(join(ROOT, file)));
  }
  return hash.digest("hex");
}

/**
 * @param {string} path
 * @returns {string[]}
 */
function filesUnder(path) {
  const found = statSync(join(ROOT, path), { throwIfNoEntry: false });
  if (!found) return [];
  return found.isDirectory() ? entries(path).flatMap(filesUnder) : [path];
}

/**
 * @param {string} folder
 * @returns {string[]}
 */
function entries(folder) {
  const names = existsSync(join(ROOT, folder)) ? readdirSync(join(ROOT, folder)) : [];
  return names
    .filter((name) => name !== "node_modules")
    .sort()
    .map((name) => join(folder, name));
}
