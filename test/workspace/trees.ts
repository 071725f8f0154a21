import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, vi } from "vitest";

export const BASE = realpathSync(mkdtempSync(join(tmpdir(), "rove-trees-")));
afterAll(() => rmSync(BASE, { recursive: true, force: true }));

// Rove's own folders are worked out on import, so this module is imported first.
vi.stubEnv("HOME", join(BASE, "home"));
vi.stubEnv("XDG_CONFIG_HOME", join(BASE, "home", "config"));
vi.stubEnv("XDG_DATA_HOME", join(BASE, "home", "data"));
vi.stubEnv("ROVE_DATA_DIR", join(BASE, "home", "rove-data"));

export type Tree = Record<string, string | Buffer | { link: string } | { pipe: true }>;

export function plant(folder: string, tree: Tree): string {
  mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(tree)) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    if (typeof content === "string" || Buffer.isBuffer(content)) writeFileSync(path, content);
    else if ("link" in content) symlinkSync(content.link, path);
    else execFileSync("mkfifo", [path]);
  }
  return folder;
}

/** A new folder with this name, in a parent of its own. */
export const newTree = (tree: Tree = {}, name = "app") =>
  plant(join(mkdtempSync(join(BASE, "t-")), name), tree);

export function git(folder: string, ...args: string[]): string {
  const who = ["-c", "user.name=A", "-c", "user.email=a@example.com"];
  return execFileSync("git", [...who, ...args], { cwd: folder, stdio: "pipe" })
    .toString()
    .trim();
}

/** Makes the folder a repository with one commit, and gives that commit. */
export function commitIn(folder: string, remote?: string): string {
  git(folder, "init");
  if (remote) git(folder, "remote", "add", "origin", remote);
  git(folder, "commit", "--allow-empty", "-m", "A commit");
  return git(folder, "rev-parse", "HEAD");
}
