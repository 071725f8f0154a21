import { createHash } from "node:crypto";
import { type Entry, openGit } from "./github-git.ts";
import type { Loose } from "./github-openapi.ts";

/** By path. Null deletes a file. */
export type Files = Record<
  string,
  string | Uint8Array | null | { symlink: string } | { submodule: string } | { executable: string }
>;
export type MergeMethod = "merge" | "squash" | "rebase";
export type Repo = ReturnType<typeof createRepo>;

export type Pull = {
  number: number;
  title: string;
  body: string | null;
  draft: boolean;
  state: "open" | "closed";
  /** Branches. */
  head: string;
  base: string;
  /** They follow the branches while the pull request is open. */
  headSha: string;
  baseSha: string;
  /** Set it to pose as a fork. Null is a fork that was deleted. */
  headRepo: string | null;
  /** Set it to what a branch rule says, and the API refuses to merge. */
  blocked?: string;
  mergeCommit?: string;
  /** GitHub's trial merge of these two commits. Null on a conflict, absent until it has been asked for twice. */
  trial?: { of: string; sha?: string | null };
};

export type Asset = {
  id: number;
  name: string;
  state: string;
  size: number;
  digest: string | null;
  bytes: Buffer;
  /** Where a download is sent, if not to the stand-in's own storage. False serves it at once. */
  redirect?: string | false;
};

export type Release = {
  id: number;
  tag_name: string;
  target_commitish: string;
  draft: boolean;
  prerelease: boolean;
  assets: Asset[];
};

export class GitHubError extends Error {
  readonly status: number;
  readonly errors: Loose[] | undefined;

  constructor(status: number, message: string, errors?: Loose[]) {
    super(message);
    this.status = status;
    this.errors = errors;
  }
}

export const WORKFLOW_PATH = ".github/workflows/plugin-release.yml";

let lastId = 1000;
const ids = new Map<string, number>();

/** The same number for the same name. */
export function idOf(name: string) {
  if (!ids.has(name)) ids.set(name, ++lastId);
  return ids.get(name) ?? 0;
}

/** A repository, and what people do to it. Every record that it returns is live: change one to change GitHub's answer. */
export function createRepo(name: string, folder: string, given: Loose) {
  const git = openGit(folder);
  /** The repository's own fields, as the API names them. */
  const facts = {
    ...{ private: false, archived: false, default_branch: "main" },
    ...{ allow_merge_commit: true, allow_squash_merge: true, allow_rebase_merge: true },
    ...given,
  };
  /** False is a plan that has no draft pull requests. */
  const plan = { hasDrafts: true };
  const pulls: Pull[] = [];
  const releases: Release[] = [];
  const runs: Loose[] = [];
  const workflows: { id: number; name: string; path: string; state: string }[] = [];

  function head(branch = facts.default_branch) {
    const sha = git.ref(`heads/${branch}`);
    if (!sha) throw new Error(`${name} has no branch ${branch}`);
    return sha;
  }

  function paths(ref = facts.default_branch) {
    return git.list(ref, true).flatMap(({ path, type }) => (type === "tree" ? [] : path));
  }

  function read(path: string, ref = facts.default_branch) {
    return git.read(git.attempt("rev-parse", "--verify", `${ref}:${path}`) ?? "")?.bytes;
  }

  /** Moves a branch, by force if need be, or with null deletes it. Its open pull requests follow. */
  function push(branch: string, sha: string | null) {
    if (sha) git.setRef(`heads/${branch}`, sha);
    else git.run(["update-ref", "-d", `refs/heads/${branch}`]);
    for (const pull of pulls.filter((each) => each.state === "open" && each.head === branch))
      Object.assign(pull, sha ? { headSha: sha, baseSha: head(pull.base) } : { state: "closed" });
  }

  function entryOf([path, content]: [string, Files[string]]): Entry {
    const blob = (mode: string, bytes: string | Uint8Array) => ({
      path,
      mode,
      sha: git.write("blob", bytes),
    });
    if (content === null) return { path, mode: "0", sha: null };
    if (typeof content === "string" || content instanceof Uint8Array)
      return blob("100644", content);
    if ("submodule" in content) return { path, mode: "160000", sha: content.submodule };
    return "symlink" in content
      ? blob("120000", content.symlink)
      : blob("100755", content.executable);
  }

  function workflow(path = WORKFLOW_PATH) {
    const known = workflows.find(({ id }) => id === idOf(`${name}/${path}`));
    if (known) return known;
    const made = { id: idOf(`${name}/${path}`), name: "Release", path, state: "active" };
    workflows.push(made);
    return made;
  }

  /** Commits to a branch, which starts from the default one if it is new. */
  function commit(files: Files, { branch = facts.default_branch, message = "Change files" } = {}) {
    const parent = git.ref(`heads/${branch}`) ?? git.ref(`heads/${facts.default_branch}`);
    const tree = git.writeTree(parent, Object.entries(files).map(entryOf));
    const sha = git.writeCommit(tree, parent ? [parent] : [], message);
    push(branch, sha);
    for (const [path, content] of Object.entries(files))
      if (/^\.github\/workflows\/[^/]+\.ya?ml$/.test(path))
        workflow(path).state = content === null ? "deleted" : "active";
    return sha;
  }

  function pull(number: number) {
    const found = pulls[number - 1];
    if (!found) throw new GitHubError(404, "Not Found");
    return found;
  }

  function openPull(fields: Pick<Pull, "head"> & Partial<Pull>) {
    const { base = facts.default_branch } = fields;
    pulls.push({
      ...{ number: pulls.length + 1, title: "A change", body: null, draft: false, state: "open" },
      ...{ base, headRepo: name, headSha: head(fields.head), baseSha: head(base), ...fields },
    });
    return pull(pulls.length);
  }

  /** As a person would, who first marks a draft ready. Gives the commit that GitHub then calls `merge_commit_sha`. */
  function merge(number: number, method: MergeMethod = "merge", message?: string) {
    const merging = pull(number);
    const [base, tip] = [head(merging.base), merging.headSha];
    const tree = merging.state === "open" && git.mergeTrees(base, tip);
    if (!tree) throw new GitHubError(405, "Pull Request is not mergeable");
    const replay = (parent: string, sha: string) =>
      git.writeCommit(git.mergeTrees(base, sha) ?? tree, [parent], git.parse(sha).message);
    const sha =
      method === "rebase"
        ? git.between(base, tip).reduce(replay, base)
        : git.writeCommit(
            tree,
            method === "merge" ? [base, tip] : [base],
            message ?? `${merging.title} (#${number})`,
          );
    Object.assign(merging, { state: "closed", draft: false, baseSha: base, mergeCommit: sha });
    push(merging.base, sha);
    return sha;
  }

  /** Makes or moves a tag. `annotated` may be a number of tag objects, one upon the other. */
  function tag(tagName: string, sha = head(), annotated: boolean | number = false) {
    let object = sha;
    for (let hop = 0; hop < Number(annotated); hop++) object = git.writeTag(tagName, object);
    git.setRef(`tags/${tagName}`, object);
  }

  /** Not attached: push it onto a release's `assets`. */
  function asset(assetName: string, content: string | Uint8Array): Asset {
    const bytes = Buffer.from(content);
    const digest = `sha256:${createHash("sha256").update(bytes).digest("hex")}`;
    return { id: ++lastId, name: assetName, state: "uploaded", size: bytes.length, digest, bytes };
  }

  /** By default it tags the default branch and attaches the commit's rove-plugin.json, if there is one. */
  function release(options: {
    tag: string;
    commit?: string;
    annotated?: boolean | number;
    assets?: Record<string, string | Uint8Array>;
    draft?: boolean;
    prerelease?: boolean;
  }) {
    const { commit = head(), draft = false, prerelease = false } = options;
    const manifest = read("rove-plugin.json", commit);
    const assets = options.assets ?? (manifest ? { "rove-plugin.json": manifest } : {});
    tag(options.tag, commit, options.annotated);
    const made: Release = {
      ...{
        id: ++lastId,
        tag_name: options.tag,
        target_commitish: facts.default_branch,
        draft,
        prerelease,
      },
      assets: Object.entries(assets).map(([assetName, content]) => asset(assetName, content)),
    };
    releases.unshift(made);
    return made;
  }

  /** A successful run from a push. `overrides` has the API's fields, but `repository` and `head_repository` are names. */
  function runWorkflow(sha: string, overrides: Loose = {}) {
    const path = (overrides.path ?? WORKFLOW_PATH).replace(/@.*/, "");
    if (git.read(sha) && !read(path, sha))
      throw new Error(`${sha} has no ${path}, so nothing runs`);
    const run: Loose = {
      ...{ id: ++lastId, name: "Release", run_number: runs.length + 1, run_attempt: 1 },
      ...{ workflow_id: workflow(path).id, path: `${path}@${facts.default_branch}` },
      ...{ head_sha: sha, head_branch: facts.default_branch, event: "push" },
      ...{ status: "completed", conclusion: "success", repository: name, head_repository: name },
      created_at: new Date(Date.now() + runs.length * 1000).toISOString().replace(/\.\d+/, ""),
      ...overrides,
    };
    runs.unshift(run);
    return run;
  }

  return {
    ...{ name, git, facts, plan, pulls, releases, runs, workflows },
    ...{ head, paths, read, push, commit, pull, openPull, merge, tag, asset, release },
    ...{ workflow, runWorkflow },
    close: (number: number) => void Object.assign(pull(number), { state: "closed" }),
    branches: () =>
      git
        .run(["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"])
        .split("\n")
        .filter(Boolean),
  };
}
