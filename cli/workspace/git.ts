import { execFile } from "node:child_process";
import { constants } from "node:fs";
import { access, realpath } from "node:fs/promises";
import { devNull } from "node:os";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import { promisify } from "node:util";
import { withoutCredentials } from "../../core/projects.ts";
import { ProjectFacts } from "../../core/workspace.ts";
import { isWithin } from "../files.ts";

const TIMEOUT_MS = 4000;

/** The two commands below read only refs and config. These hold even if a later git should do more. */
const RUN_NOTHING = [
  "--no-pager",
  ...["-c", `core.hooksPath=${devNull}`],
  ...["-c", "core.fsmonitor=false"],
  ...["-c", "protocol.allow=never"],
];

/** The system's own search would take a `git` that the workspace brings, on Windows even unasked. */
async function findGit(root: string): Promise<string | undefined> {
  const name = process.platform === "win32" ? "git.exe" : "git";
  for (const folder of (process.env.PATH ?? "").split(delimiter).filter(isAbsolute)) {
    try {
      const program = join(folder, name);
      const places = await Promise.all([realpath(folder), realpath(program)]);
      await access(program, constants.X_OK);
      if (!places.some((place) => isWithin(root, place))) return program;
    } catch {
      // This folder has none.
    }
  }
  return undefined;
}

/** What git prints, or nothing if it fails. Naming the repository keeps it from looking for one further up. */
async function ask(git: string, root: string, ...command: string[]): Promise<string> {
  const args = [...RUN_NOTHING, `--git-dir=${join(root, ".git")}`, ...command];
  const inherited = Object.entries(process.env).filter(([name]) => !/^(GIT_|PATH$)/i.test(name));
  const env = {
    ...Object.fromEntries(inherited),
    PATH: [dirname(git), ...(process.env.PATH ?? "").split(delimiter)]
      .filter((folder) => isAbsolute(folder) && !isWithin(root, folder))
      .join(delimiter),
    ...{ GIT_ALLOW_PROTOCOL: "none", GIT_NO_LAZY_FETCH: "1", GIT_OPTIONAL_LOCKS: "0" },
  };
  const limits = { timeout: TIMEOUT_MS, killSignal: "SIGKILL", windowsHide: true } as const;
  return promisify(execFile)(git, args, { cwd: dirname(git), env, ...limits }).then(
    ({ stdout }) => stdout,
    () => "",
  );
}

/** Both are null for a folder that is not itself the top of a repository, and where there is no git. */
export async function readGit(root: string): Promise<Pick<ProjectFacts, "remote" | "commit">> {
  const git = await findGit(root);
  if (!git) return { remote: null, commit: null };
  const [commit, config] = await Promise.all([
    ask(git, root, "rev-parse", "--verify", "--quiet", "HEAD"),
    ask(git, root, "config", "--local", "--null", "--get-regexp", String.raw`^remote\..*\.url$`),
  ]);
  const remotes = config.split("\0").map((entry) => entry.split("\n"));
  const [, url = ""] = remotes.find(([key]) => key === "remote.origin.url") ?? remotes[0] ?? [];
  return {
    remote: ProjectFacts.shape.remote.catch(null).parse(withoutCredentials(url)),
    commit: ProjectFacts.shape.commit.catch(null).parse(commit.trim()),
  };
}
