import { existsSync, lstatSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { chown, mkdtemp, rm } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import { StartError } from "../../core/errors.ts";
import type { Settings } from "../../core/settings.ts";
import { CLEAN_ENVIRONMENT, type Enclosure } from "./execute.ts";

export type Sandbox = {
  bwrap: string;
  /** Paths that an admin added, as they appear inside. */
  listed: string[];
  /** Paths that stay out of sight even under a folder that is shown. */
  hidden: string[];
  /** Where each call's empty root folder is made. */
  rootParent: string;
  showsRootDisk: boolean;
};

const SYSTEM_FOLDERS = ["/usr", "/etc", "/bin", "/sbin", "/lib", "/lib32", "/lib64"];
const WORK_FOLDER = "/workspace";
const NOBODY = 65_534;

// A sandbox that root started would still read root-only files, so the command runs as nobody.
const AS_NOBODY = {
  before: ["CAP_SETUID", "CAP_SETGID", "CAP_SETPCAP", "CAP_DAC_READ_SEARCH"].flatMap((name) => [
    "--cap-add",
    name,
  ]),
  after: [
    "setpriv",
    `--reuid=${NOBODY}`,
    `--regid=${NOBODY}`,
    "--clear-groups",
    "--inh-caps=-all",
    "--bounding-set=-all",
  ],
};

function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(join(folder, "/"));
}

function realPaths(paths: (string | undefined)[]): string[] {
  return paths.flatMap((path) => (path && existsSync(path) ? [realpathSync(path)] : []));
}

/** Checks the admin's paths and finds bubblewrap. Undefined where there is none. */
export function planSandbox(
  settings: Settings,
  { dataDir, envFile }: { dataDir: string; envFile: string | undefined },
): Sandbox | undefined {
  const own = realPaths([dataDir, envFile, settings.TEMPORAL_TLS_CLIENT_KEY_PATH]);
  const sealed = [...own, ...realPaths(["/run", "/proc", "/dev"]), WORK_FOLDER];
  const shared = realPaths([homedir(), "/home", "/root", "/tmp", "/var/tmp"]).filter(
    (path) => path !== "/",
  );
  const listed = settings.ROVE_SANDBOX_PATHS.split(/[:,]/)
    .map((path) => path.trim())
    .filter(Boolean);
  for (const path of listed) {
    const [real] = isAbsolute(path) ? realPaths([path]) : [];
    if (!real)
      throw new StartError(
        `ROVE_SANDBOX_PATHS lists ${path}, which is not an absolute path that exists.`,
      );
    if (
      real === "/" ||
      dirname(real) === "/home" ||
      shared.includes(real) ||
      sealed.some((folder) => isWithin(real, folder))
    ) {
      throw new StartError(
        `ROVE_SANDBOX_PATHS lists ${path}, which the sandbox never shows; list a narrower folder.`,
      );
    }
  }
  const bwrap = (process.env.PATH ?? "")
    .split(delimiter)
    .filter(isAbsolute)
    .map((folder) => join(folder, "bwrap"))
    .find((path) => existsSync(path));
  // An empty folder on the root disk serves as /, so that `df -h /` tells the truth.
  const onRootDisk = realPaths([dataDir, "/var/tmp", tmpdir()]).find(
    (path) => statSync(path).dev === statSync("/").dev,
  );
  const hidden = [...new Set([...own, ...shared])];
  return bwrap
    ? {
        bwrap,
        listed,
        hidden,
        rootParent: onRootDisk ?? dataDir,
        showsRootDisk: Boolean(onRootDisk),
      }
    : undefined;
}

/** Shows a path read-only, and covers whatever inside it must stay hidden. */
function show(path: string, hidden: string[]): string[] {
  const [real] = realPaths([path]);
  if (!real) return [];
  const inside = hidden.filter((each) => isWithin(each, real) && existsSync(each));
  const covers = inside
    .filter((each) => !inside.some((other) => other !== each && isWithin(each, other)))
    .flatMap((each) => {
      const target = join(path, each.slice(real.length));
      return statSync(each).isDirectory()
        ? ["--tmpfs", target]
        : ["--ro-bind", "/dev/null", target];
    });
  // bubblewrap would make the folders above it for root alone.
  return ["--dir", dirname(path), "--ro-bind", real, path, ...covers];
}

function showSystemFolder(path: string, hidden: string[]): string[] {
  return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()
    ? ["--symlink", readlinkSync(path), path]
    : show(path, hidden);
}

/** Everything is out of sight unless it is named here. */
export async function encloseInSandbox(
  { bwrap, listed, hidden, rootParent }: Sandbox,
  folder: string,
  network: boolean,
): Promise<Enclosure> {
  const isRoot = process.getuid?.() === 0;
  if (isRoot) await chown(folder, NOBODY, NOBODY);
  const root = await mkdtemp(join(rootParent, "rove-sandbox-"));
  // The resolver's file is often a link into /run.
  const resolver = network
    ? realPaths(["/etc/resolv.conf"]).filter((path) => !isWithin(path, "/etc"))
    : [];
  const prefix = [
    bwrap,
    [
      "--die-with-parent",
      "--unshare-pid",
      "--unshare-ipc",
      "--unshare-uts",
      "--unshare-cgroup-try",
    ],
    network ? [] : "--unshare-net",
    ["--cap-drop", "ALL"],
    isRoot ? AS_NOBODY.before : [],
    [
      "--bind",
      root,
      "/",
      "--chmod",
      "0755",
      "/",
      "--proc",
      "/proc",
      "--dev",
      "/dev",
      "--chmod",
      "1777",
      "/dev/shm",
    ],
    ["--perms", "1777", "--tmpfs", "/tmp"],
    SYSTEM_FOLDERS.flatMap((path) => showSystemFolder(path, hidden)),
    [...listed, ...resolver].flatMap((path) => show(path, hidden)),
    ["--bind", folder, WORK_FOLDER, "--chdir", WORK_FOLDER, "--remount-ro", "/"],
    isRoot ? AS_NOBODY.after : [],
  ].flat();

  let pid: number | undefined;
  return {
    prefix,
    cwd: "/",
    env: { ...CLEAN_ENVIRONMENT, HOME: WORK_FOLDER },
    started(started) {
      pid = started;
    },
    async end() {
      // The namespace's first process is in this group, and the kernel ends all the others with it.
      try {
        if (pid !== undefined) process.kill(-pid, "SIGKILL");
      } catch {
        // It had already ended.
      }
      await rm(root, { recursive: true, force: true }).catch(() => {});
    },
  };
}
