/** The programs pinned in environment.yml, installed once from conda-forge into the cache folder. */
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { step } from "./children.js";
import { withLock } from "./lock.js";
import { CACHE, onPath, ROOT } from "./places.js";

/**
 * @param {string[]} names Of packages in environment.yml.
 * @returns {Promise<string | undefined>} The folder of their programs, or nothing without conda.
 */
export async function condaSet(names) {
  const pinned = pinnedPackages();
  const wanted = pinned.filter((spec) => names.includes(spec.replace(/=.*/, "")));
  const installed = [pinned, wanted].map(prefixOf).find(isComplete);
  if (installed) return join(installed, "bin");

  const [conda] = ["micromamba", "mamba", "conda"].flatMap(onPath);
  if (!conda) return undefined;
  const prefix = prefixOf(wanted);
  await withLock(prefix, async () => {
    if (isComplete(prefix)) return;
    // Programs have their folder written into them, so they cannot be installed elsewhere and moved.
    rmSync(prefix, { recursive: true, force: true });
    mkdirSync(CACHE, { recursive: true });
    const channel = ["--override-channels", "--channel", "conda-forge"];
    await step(`Installing ${wanted.join(", ")} from conda-forge`, [
      conda,
      "create",
      "--yes",
      "--quiet",
      "--prefix",
      prefix,
      ...channel,
      ...wanted,
    ]);
    writeFileSync(join(prefix, "complete"), "");
  });
  return join(prefix, "bin");
}

/** @returns {string[]} The folders of all the sets that have been installed. */
export function installedSets() {
  const prefixes = existsSync(CACHE) ? readdirSync(CACHE).map((name) => join(CACHE, name)) : [];
  return prefixes.filter(isComplete).map((prefix) => join(prefix, "bin"));
}

/** @returns {string[]} */
function pinnedPackages() {
  const text = readFileSync(join(ROOT, "environment.yml"), "utf8");
  const lines = text.slice(text.indexOf("dependencies:")).matchAll(/^ +- (\S+)(?: # \[(\w+)\])?/gm);
  return [...lines].flatMap(([, spec = "", only]) =>
    !only || only === process.platform ? spec : [],
  );
}

/**
 * @param {string[]} specs
 * @returns {string}
 */
function prefixOf(specs) {
  const hash = createHash("sha256").update([process.arch, ...specs].join(" "));
  return join(CACHE, `programs-${hash.digest("hex").slice(0, 12)}`);
}

/**
 * @param {string} prefix
 * @returns {boolean}
 */
function isComplete(prefix) {
  return existsSync(join(prefix, "complete"));
}
