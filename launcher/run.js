/** The scripts in package.json. Each does whatever set-up it needs first. */
import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { build, installPackages, tool } from "./checkout.js";
import { endWithParent, handOver, launch, SetupError } from "./children.js";
import { serverNeeds } from "./needs.js";
import { MAIN, ROOT } from "./places.js";
import { downloadTemporal, PROGRAMS, providePrograms } from "./programs.js";

const EMBEDDED = [PROGRAMS.postgres, PROGRAMS.temporal, PROGRAMS.sandbox];

/** `test:browser` and `test:long` run these, which keeps `npm test` under ten minutes on two cores. */
const LEFT_TO_OTHER_SCRIPTS = ["test/browser/!(story).test.ts", "**/*.long.ts"].map(
  (glob) => `--exclude=${glob}`,
);

/** @type {Record<string, (args: string[]) => Promise<void>>} */
const SCRIPTS = {
  async start(given) {
    const envFile = join(ROOT, ".env");
    // Of two `--env-file` options, the later one counts.
    const args = existsSync(envFile) ? ["--env-file", envFile, ...given] : given;
    const node = await setUp(serverNeeds(args));
    // Without `--`, Node would take `--env-file` for its own option of that name.
    await handOver([node, "--", MAIN, "serve", ...args], { isServer: true });
  },

  async demo() {
    const node = await setUp(EMBEDDED);
    await handOver([node, join(ROOT, "test", "support", "demo.ts")], { isServer: true });
  },

  async test(args) {
    const filters = args.filter((arg) => !arg.startsWith("-"));
    // A chosen few tests may have no use for a browser.
    const isBrowsing = filters.length === 0 || filters.some((each) => each.includes("browser"));
    await setUp(isBrowsing ? [...EMBEDDED, PROGRAMS.chromium] : EMBEDDED);
    const chromium = PROGRAMS.chromium.find();
    if (chromium) process.env.CHROMIUM_PATH = chromium;
    process.env.NODE_ENV = "test";
    await handOver([
      tool("vitest"),
      "run",
      ...args,
      ...(filters.length > 0 ? [] : LEFT_TO_OTHER_SCRIPTS),
    ]);
  },

  async build() {
    await setUp([]);
  },

  /** npm runs this after every install. Only a package that is on its way elsewhere needs the build. */
  async prepare() {
    const { INIT_CWD = ROOT, npm_config_global, npm_config_location } = process.env;
    const isGlobal = npm_config_global === "true" || npm_config_location === "global";
    if (!isGlobal && isWithin(INIT_CWD, ROOT)) return;
    refuseLinkToClone();
    await setUp([]);
  },

  async check() {
    await providePrograms([]);
    await installPackages();
    const projects = [".", "web", "launcher"];
    const checks = [["biome", "ci"], ...projects.map((path) => ["tsc", "--noEmit", "-p", path])];
    for (const [name = "", ...args] of checks) {
      console.error([name, ...args].join(" "));
      await handOver([tool(name), ...args]);
      if (process.exitCode) return;
    }
  },
};

/**
 * @param {import("./programs.js").Program[]} needs
 * @returns {Promise<string>} The Node to continue on.
 */
async function setUp(needs) {
  const node = await providePrograms(needs);
  await installPackages();
  if (needs.includes(PROGRAMS.temporal)) await downloadTemporal(node);
  await build(node);
  return node;
}

/**
 * @param {string} path
 * @param {string} folder
 * @returns {boolean}
 */
function isWithin(path, folder) {
  const real = [path, folder].map((each) => existsSync(each) && join(realpathSync(each), "/"));
  return Boolean(real[0] && real[1] && real[0].startsWith(real[1]));
}

/**
 * From a git URL, npm can install a link to its temporary clone, delete that and report success.
 * @returns {void}
 */
function refuseLinkToClone() {
  const { npm_config_cache: cache = "", npm_config_global_prefix: prefix = "" } = process.env;
  if (isWithin(ROOT, cache) && isWithin(join(prefix, "lib", "node_modules", "rove"), ROOT))
    throw new SetupError("To install Rove from a git URL, add --install-links to the command.");
}

await launch(async () => {
  const [name = "", ...args] = process.argv.slice(2);
  const script = SCRIPTS[name];
  if (!script) throw new SetupError(`Name one of: ${Object.keys(SCRIPTS).join(", ")}.`);
  if (process.env.npm_lifecycle_event) endWithParent();
  await script(args);
});
