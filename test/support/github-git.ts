import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { deflateSync, inflateSync } from "node:zlib";

export type Entry = { path: string; mode: string; sha: string | null };

const STATUSES: Record<string, string> = {
  A: "added",
  M: "modified",
  D: "removed",
  R: "renamed",
  T: "changed",
};

/** A real bare repository. Its objects stay loose, so that reading or writing one starts no process. */
export function openGit(folder: string) {
  const env = { PATH: process.env.PATH, GIT_DIR: folder, GIT_CONFIG_NOSYSTEM: "1" };
  const run = (args: string[], input = "") =>
    execFileSync("git", args, {
      env,
      input,
      encoding: "utf8",
      stdio: "pipe",
      maxBuffer: 2 ** 28,
    }).trimEnd();
  /** Undefined if git says no. */
  const attempt = (...args: string[]) => {
    try {
      return run(args);
    } catch {
      return undefined;
    }
  };
  run(["init", "--quiet", "--bare", "--template="]);
  const fileOf = (sha: string) => join(folder, "objects", sha.slice(0, 2), sha.slice(2));
  let clock = Math.floor(Date.now() / 1000);
  /** Each is a second after the last, so that making a commit twice gives two hashes, as on GitHub. */
  const signature = () => `Test <test@example.com> ${clock++} +0000`;

  function write(type: string, content: string | Uint8Array) {
    const body = Buffer.from(content);
    const whole = Buffer.concat([Buffer.from(`${type} ${body.length}\0`), body]);
    const sha = createHash("sha1").update(whole).digest("hex");
    mkdirSync(dirname(fileOf(sha)), { recursive: true });
    if (!existsSync(fileOf(sha))) writeFileSync(fileOf(sha), deflateSync(whole));
    return sha;
  }

  function read(sha: string) {
    if (!/^[0-9a-f]{40}$/.test(sha) || !existsSync(fileOf(sha))) return undefined;
    const whole = inflateSync(readFileSync(fileOf(sha)));
    const type = whole.toString("latin1", 0, whole.indexOf(" "));
    return { type, bytes: whole.subarray(whole.indexOf(0) + 1) };
  }

  /** A commit or an annotated tag. */
  function parse(sha: string) {
    const text = read(sha)?.bytes.toString() ?? "";
    const end = text.indexOf("\n\n");
    const all = (key: string) =>
      text.slice(0, end).match(new RegExp(`(?<=^${key} ).*`, "gm")) ?? [];
    return { all, one: (key: string) => all(key)[0] ?? "", message: text.slice(end + 2) };
  }

  function writeTree(base: string | undefined, entries: Entry[]) {
    rmSync(join(folder, "index"), { force: true });
    if (base) run(["read-tree", base]);
    const lines = entries.map(({ path, mode, sha }) =>
      sha ? `${mode} ${sha}\t${path}\0` : `0 ${"0".repeat(40)}\t${path}\0`,
    );
    run(["update-index", "-z", "--index-info"], lines.join(""));
    return run(["write-tree"]);
  }

  function list(sha: string, recursive: boolean) {
    const lines = run(["ls-tree", "-z", "-l", ...(recursive ? ["-r", "-t"] : []), sha]);
    return Array.from(
      lines.matchAll(/(\d+) (\w+) (\w+) +(\S+)\t([^\0]+)/g),
      ([, mode = "", type = "", sha = "", size, path = ""]) => ({
        ...{ path, mode, type, sha },
        ...(type === "blob" && { size: Number(size) }),
      }),
    );
  }

  /** What `head` changed since it parted from `base`, as GitHub's diff entries. */
  function changes(base: string, head: string) {
    const range = `${base}...${head}`;
    const raw = run(["diff", "--raw", "-z", "--no-abbrev", "-M", range]);
    const entries = raw.matchAll(/:\d+ \d+ (\w+) (\w+) (?:R\d+\0([^\0]+)|(\w))\0([^\0]+)\0/g);
    return Array.from(entries, ([, before, after, previous, letter = "R", filename = ""]) => {
      const diff = run(["diff", "-M", range, "--", filename, ...(previous ? [previous] : [])]);
      const patch = /^@@.*/ms.exec(diff)?.[0];
      const [additions = 0, deletions = 0] = [/^\+/gm, /^-/gm].map(
        (sign) => patch?.match(sign)?.length,
      );
      return {
        ...{ filename, previous_filename: previous, status: STATUSES[letter] },
        ...{
          sha: letter === "D" ? before : after,
          additions,
          deletions,
          changes: additions + deletions,
        },
        // GitHub leaves out the patch of a large file.
        patch: patch && patch.length < 100_000 ? patch : undefined,
      };
    });
  }

  const refFile = (name: string) => join(folder, "refs", name);
  return {
    ...{ run, attempt, write, read, parse, writeTree, list, changes },
    /** `heads/main` or `tags/v1`, without peeling. */
    ref(name: string) {
      try {
        return readFileSync(refFile(name), "utf8").trim();
      } catch {
        return undefined;
      }
    },
    setRef: (name: string, sha: string) => void run(["update-ref", `refs/${name}`, sha]),
    /** The commit that a hash, a branch or a tag stands for. */
    resolve: (name: string) =>
      read(name)?.type === "commit"
        ? name
        : attempt("rev-parse", "--verify", "--end-of-options", `${name}^{commit}`),
    writeCommit(tree: string, parents: string[], message: string) {
      const who = signature();
      const lines = [`tree ${tree}`, ...parents.map((sha) => `parent ${sha}`)];
      return write("commit", `${lines.join("\n")}\nauthor ${who}\ncommitter ${who}\n\n${message}`);
    },
    writeTag: (name: string, sha: string) =>
      write(
        "tag",
        `object ${sha}\ntype ${read(sha)?.type}\ntag ${name}\ntagger ${signature()}\n\n${name}\n`,
      ),
    /** Undefined on a conflict. */
    mergeTrees: (base: string, head: string) => attempt("merge-tree", "--write-tree", base, head),
    /** Oldest first. */
    between: (base: string, head: string) =>
      run(["rev-list", "--reverse", `${base}..${head}`])
        .split("\n")
        .filter(Boolean),
  };
}
