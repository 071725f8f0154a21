/** Where things are. The launcher runs before any package is installed, and on Node 20. */
import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
export const MAIN = join(ROOT, "dist", "cli", "main.js");

export const CACHE = join(
  process.env.XDG_CACHE_HOME ||
    join(homedir(), process.platform === "darwin" ? "Library/Caches" : ".cache"),
  "rove",
);

/**
 * Every program on PATH with this name, in order.
 * @param {string} name
 * @returns {string[]}
 */
export function onPath(name) {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .filter(Boolean)
    .map((folder) => join(folder, name))
    .filter(isProgram);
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
 * PATH is how the launcher passes on what it found.
 * @param {{ first?: string[], last?: string[] }} folders
 * @returns {void}
 */
export function extendPath({ first = [], last = [] }) {
  const present = process.env.PATH?.split(delimiter) ?? [];
  process.env.PATH = [...new Set([...first, ...present, ...last])].join(delimiter);
}
