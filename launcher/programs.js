/** Puts the programs that Rove needs on PATH: the pinned set, else what is installed, else installs. */
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline/promises";
import { SetupError, step } from "./children.js";
import { condaSet, installedSets } from "./conda.js";
import { withLock } from "./lock.js";
import { CACHE, extendPath, isProgram, onPath, ROOT } from "./places.js";

const NODE_MAJOR = 24;
const MAC_CHROMIUM = "/Applications/Chromium.app/Contents/MacOS/Chromium";
const DOWNLOADS = join(CACHE, "downloads");

/**
 * @typedef {object} Program
 * @property {string} title
 * @property {() => string | undefined} find
 * @property {string[]} conda
 * @property {string} [brew]
 * @property {string} [apt]
 */

/** @satisfies {Record<string, Program>} */
export const PROGRAMS = {
  node: {
    title: `Node ${NODE_MAJOR} or later`,
    find: () => (nodeIsRecent() ? process.execPath : onPath("node").find(isRecentNode)),
    conda: ["nodejs"],
    brew: "node@24",
  },
  postgres: {
    title: "Postgres",
    find: () => onPath("initdb")[0],
    conda: ["postgresql", "pgvector"],
    brew: "postgresql@18",
    apt: "postgresql",
  },
  temporal: { title: "Temporal", find: () => onPath("temporal")[0], conda: ["temporalio-cli"] },
  sandbox: {
    title: "bubblewrap",
    find: () => onPath("bwrap")[0],
    conda: ["bubblewrap"],
    apt: "bubblewrap",
  },
  chromium: {
    title: "Chromium",
    find: () =>
      process.env.CHROMIUM_PATH ||
      [...["chromium", "chromium-browser", "google-chrome"].flatMap(onPath), MAC_CHROMIUM].find(
        isProgram,
      ),
    conda: [],
    brew: "chromium",
    apt: "chromium",
  },
};

/** @returns {boolean} */
export function nodeIsRecent() {
  return Number.parseInt(process.versions.node, 10) >= NODE_MAJOR;
}

/**
 * Provides a recent Node and `needs`, all but a Temporal that has to wait for `downloadTemporal`.
 * @param {Program[]} needs
 * @returns {Promise<string>} The Node to continue on.
 */
export async function providePrograms(needs) {
  const { node, postgres, temporal, sandbox } = PROGRAMS;
  const all = [node, ...needs].filter((need) => need !== sandbox || process.platform === "linux");
  /** @type {() => Program[]} */
  const missing = () => all.filter((need) => need !== temporal && !need.find());

  // Cleans the PATH that an installer inherits.
  extendPath({});
  // An embedded service always gets the pinned set, so that its data meets the same versions.
  const embeds = needs.includes(postgres) || needs.includes(temporal);
  const pinned = embeds
    ? all
    : all.filter((need) => (need === node ? !nodeIsRecent() : !need.find()));
  await addCondaSet(pinned.flatMap((need) => need.conda));
  addInstalled();

  if (missing().length > 0) {
    const advice = await offerToInstall(missing());
    addInstalled();
    // Rove runs without a sandbox, and says what that means.
    if (missing().some((need) => need !== sandbox)) throw new SetupError(advice);
    if (missing().length > 0) console.error(advice);
  }
  const found = node.find() ?? process.execPath;
  // npm and the build's tools start whichever `node` comes first.
  const [first] = onPath("node");
  if (first !== found && !(first && isRecentNode(first))) extendPath({ first: [dirname(found)] });
  return found;
}

/**
 * Puts on PATH whatever an earlier start has installed or found, and installs nothing.
 * @returns {void}
 */
export function addPresentPrograms() {
  extendPath({ last: installedSets() });
  addInstalled();
}

/**
 * The last resort for Temporal, which apt lacks. It needs Rove's npm packages.
 * @param {string} node
 * @returns {Promise<void>}
 */
export async function downloadTemporal(node) {
  if (PROGRAMS.temporal.find()) return;
  await withLock(DOWNLOADS, async () => {
    if (PROGRAMS.temporal.find()) return;
    const script = join(ROOT, "launcher", "download-temporal.js");
    await step("Downloading Temporal", [node, script, DOWNLOADS]).catch(() => {
      throw new SetupError(
        "Rove needs Temporal: put its `temporal` command or micromamba on PATH, or set TEMPORAL_ADDRESS.",
      );
    });
  });
}

/**
 * @param {string[]} packages
 * @returns {Promise<void>}
 */
async function addCondaSet(packages) {
  if (packages.length === 0) return;
  try {
    const bin = await condaSet(packages);
    if (bin) extendPath({ first: [bin] });
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    console.error("Looking for programs that are already installed instead.");
  }
}

/**
 * Adds the folders that package managers leave off PATH. Every Postgres is added, newest first,
 * because a data folder needs the version that made it.
 * @returns {void}
 */
function addInstalled() {
  const brew = onPath("brew").map((file) => join(file, "..", "..", "opt"));
  const last = ["/usr/lib/postgresql", ...brew].filter(existsSync).flatMap((parent) =>
    readdirSync(parent)
      .filter((name) => /^(postgresql@|node@)?\d+$/.test(name))
      .sort((a, b) => b.localeCompare(a, "en", { numeric: true }))
      .map((name) => join(parent, name, "bin")),
  );
  extendPath({ last: [...last, DOWNLOADS] });
}

/**
 * Installs with Homebrew or apt if there is a person to ask, and they agree.
 * @param {Program[]} missing
 * @returns {Promise<string>} What to tell them if the programs are still missing.
 */
async function offerToInstall(missing) {
  const titles = new Intl.ListFormat("en").format(missing.map(({ title }) => title));
  const command = installCommand(missing);
  if (!command) {
    const other = missing.every(({ conda }) => conda.length > 0)
      ? ", or put micromamba on PATH and Rove will fetch what it needs"
      : "";
    return `Rove needs ${titles}: install that and try again${other}.`;
  }
  if (process.stdin.isTTY && process.stderr.isTTY) {
    const terminal = createInterface({ input: process.stdin, terminal: false });
    process.stderr.write(`Rove needs ${titles}. Run \`${command}\`? [y/N] `);
    const { value = "" } = await terminal[Symbol.asyncIterator]().next();
    terminal.close();
    if (/^y(es)?$/i.test(value.trim())) spawnSync(command, { shell: true, stdio: "inherit" });
  }
  return `Rove needs ${titles}. To install, run: ${command}`;
}

/**
 * @param {Program[]} missing
 * @returns {string | undefined}
 */
function installCommand(missing) {
  if (onPath("brew").length > 0 && missing.every(({ brew }) => brew)) {
    return `brew install ${missing.map(({ brew }) => brew).join(" ")}`;
  }
  if (onPath("apt-get").length > 0 && missing.every(({ apt }) => apt)) {
    const apt = process.getuid?.() === 0 ? "apt-get" : "sudo apt-get";
    return `${apt} update && ${apt} install -y ${missing.map(({ apt }) => apt).join(" ")}`;
  }
  return undefined;
}

/**
 * @param {string} file
 * @returns {boolean}
 */
function isRecentNode(file) {
  const { stdout } = spawnSync(file, ["--version"], { encoding: "utf8" });
  return Number.parseInt(stdout?.slice(1), 10) >= NODE_MAJOR;
}
