/** Where things are. The launcher runs before any package is installed, and on Node 20. */
import { accessSync, constants, existsSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join, sep } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
export const MAIN = join(ROOT, "dist", "cli", "main.js");

export const CACHE = join(
  process.env.XDG_CACHE_HOME ||
    join(homedir(), process.platform === "darwin" ? "Library/Caches" : ".cache"),
  "rove",
);

/**
 * @param {string} path
 * @returns {string} With a separator at its end, so that a folder's path starts those of its contents.
 */
function real(path) {
  return join(existsSync(path) ? realpathSync(path) : path, sep);
}

/**
 * Whether the current folder, which nobody has trusted yet, decides what is at this path. The home
 * folder and those above it are no project, and Rove's own folders hold what it runs anyway.
 * @param {string} path
 * @returns {boolean}
 */
function isBrought(path) {
  if (!isAbsolute(path)) return true;
  let here;
  try {
    here = real(process.cwd());
  } catch {
    // A folder that was deleted brings nothing.
    return false;
  }
  if (real(homedir()).startsWith(here)) return false;
  const own = [ROOT, CACHE].map(real);
  return [join(path, sep), real(path)].some(
    (each) => each.startsWith(here) && !own.some((folder) => each.startsWith(folder)),
  );
}

/**
 * Every program on PATH with this name, in order, but none that the current folder brings.
 * @param {string} name
 * @returns {string[]}
 */
export function onPath(name) {
  return pathFolders()
    .map((folder) => join(folder, name))
    .filter((file) => isProgram(file) && !isBrought(file));
}

/** @returns {string[]} */
function pathFolders() {
  return (process.env.PATH ?? "").split(delimiter).filter((folder) => !isBrought(folder));
}

/**
 * @param {string} file
 * @returns {boolean}
 */
export function isProgram(file) {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/**
 * PATH is how the launcher passes on what it found. What the current folder brings is dropped.
 * @param {{ first?: string[], last?: string[] }} folders
 * @returns {void}
 */
export function extendPath({ first = [], last = [] }) {
  process.env.PATH = [...new Set([...first, ...pathFolders(), ...last])].join(delimiter);
}
