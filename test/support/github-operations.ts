import type { Loose } from "./github-openapi.ts";
import { GitHubError, type Repo } from "./github-repo.ts";
import * as view from "./github-views.ts";

export type Permission = "contents" | "pull_requests" | "actions";

export type Call = {
  repo: Repo;
  /** From the path, the query and the body. */
  args: Loose;
  accept: string;
  /** The role of the token's owner. Absent without a token. */
  role?: "read" | "write";
  /** The page asked for. It also sets the `Link` header. */
  page<T>(items: T[]): T[];
};

/** An answer that is not JSON with the usual status. */
export class Special {
  readonly reply: { status: number; json?: unknown; bytes?: Buffer; location?: string };

  constructor(reply: Special["reply"]) {
    this.reply = reply;
  }
}

function refuse(status: number, message: string): never {
  throw new GitHubError(status, message);
}

function invalid(error: Loose): never {
  throw new GitHubError(422, "Validation Failed", [
    { resource: "PullRequest", code: "custom", ...error },
  ]);
}

const found = <T>(value: T | undefined | false) => value || refuse(404, "Not Found");

function objectOf({ git }: Repo, sha: string, type: string) {
  const object = git.read(sha);
  return object?.type === type ? object.bytes : undefined;
}

function showTree({ git }: Repo, sha: string, recursive: boolean) {
  return { sha, truncated: false, tree: git.list(sha, recursive) };
}

function getContent({ repo, args, accept }: Call) {
  const { git, facts } = repo;
  const entries = git.list(found(git.resolve(args.ref ?? facts.default_branch)), true);
  const at = (path: string) => entries.find((each) => each.path === path);
  const show = ({ path, type, sha, size = 0 }: (typeof entries)[0]) => ({
    ...{ path, sha, size, name: path.split("/").at(-1) },
    type: type === "tree" ? "dir" : "file",
  });
  const folderOf = (path: string) => path.replace(/\/?[^/]+$/, "");
  if (args.path === "" || at(args.path)?.type === "tree")
    return entries.filter(({ path }) => folderOf(path) === args.path).map(show);
  const named = found(at(args.path));
  if (named.type === "commit") return { ...show(named), type: "submodule" };
  // A symlink to a file passes for that file.
  const target = named.mode === "120000" && `${objectOf(repo, named.sha, "blob")}`;
  const entry = target ? at(new URL(target, `file:///${args.path}`).pathname.slice(1)) : named;
  if (entry?.type !== "blob") return { ...show(named), type: "symlink", target };
  const bytes = found(objectOf(repo, entry.sha, "blob"));
  if (/\.raw/.test(accept)) return new Special({ status: 200, bytes });
  const isLarge = bytes.length > 2 ** 20;
  return {
    ...show(entry),
    encoding: isLarge ? "none" : "base64",
    content: isLarge ? "" : view.base64(bytes),
  };
}

function putContent({ repo, args: { path, content, message, sha, branch } }: Call) {
  const old = repo.git.attempt(
    "rev-parse",
    "--verify",
    `${branch ?? repo.facts.default_branch}:${path}`,
  );
  if (branch && repo.branches().length > 0) found(repo.git.ref(`heads/${branch}`));
  if (old && !sha) refuse(422, 'Invalid request.\n\n"sha" wasn\'t supplied.');
  if (old && old !== sha) refuse(409, `${path} does not match ${sha}`);
  const bytes = Buffer.from(content, "base64");
  const commit = view.showGitCommit(repo, repo.commit({ [path]: bytes }, { branch, message }));
  const json = { commit, content: { path, sha: repo.git.write("blob", bytes) } };
  return new Special({ status: old ? 200 : 201, json });
}

function createTree({ repo, args: { base_tree, tree } }: Call) {
  if (base_tree && !/^(tree|commit)$/.test(`${repo.git.read(base_tree)?.type}`))
    refuse(422, "base_tree is not a valid tree oid");
  const entries = tree.map(({ path, mode, sha, content }: Loose) => {
    if (!path || !mode || (sha === undefined) === (content === undefined))
      refuse(422, "Must supply a path, a mode and either tree.sha or tree.content");
    if (/(^|\/)(\.{0,2}|\.git)(\/|$)/.test(path))
      refuse(422, "tree.path contains a malformed path component");
    if (sha && !objectOf(repo, sha, "blob")) refuse(422, `tree.sha ${sha} is not a valid blob`);
    return { path, mode, sha: content === undefined ? sha : repo.git.write("blob", content) };
  });
  return showTree(repo, repo.git.writeTree(base_tree, entries), false);
}

function moveRef(repo: Repo, name: string, sha: string) {
  if (!repo.git.read(sha)) refuse(422, "Object does not exist");
  if (name.startsWith("heads/")) repo.push(name.slice(6), sha);
  else repo.git.setRef(name, sha);
  return view.showRef(repo, name);
}

function compare({ repo, args }: Call) {
  const { git } = repo;
  const [base, head] = [found(git.resolve(args.base)), found(git.resolve(args.head))];
  const [ahead, behind] = [git.between(base, head), git.between(head, base).length];
  return {
    status: ahead.length ? (behind ? "diverged" : "ahead") : behind ? "behind" : "identical",
    ...{ ahead_by: ahead.length, behind_by: behind, total_commits: ahead.length },
    base_commit: view.showCommit(repo, base),
    merge_base_commit: view.showCommit(repo, found(git.attempt("merge-base", base, head))),
    commits: ahead.slice(0, 250).map((sha) => view.showCommit(repo, sha)),
    files: git.changes(base, head).slice(0, 300),
  };
}

function createPull({ repo, args: { title, body = null, draft = false, base, ...args } }: Call) {
  const head = args.head.replace(/^[^:]*:/, "");
  for (const [field, branch] of Object.entries({ base, head }))
    if (!repo.git.ref(`heads/${branch}`)) invalid({ field, code: "invalid" });
  if (!title) invalid({ field: "title", code: "missing_field" });
  if (title.length > 256) invalid({ message: "title is too long (maximum is 256 characters)" });
  if (body?.length > 65_536) invalid({ message: "body is too long (maximum is 65536 characters)" });
  if (repo.pulls.some((pull) => pull.state === "open" && pull.head === head && pull.base === base))
    invalid({ message: `A pull request already exists for ${repo.name.split("/")[0]}:${head}.` });
  if (repo.git.between(repo.head(base), repo.head(head)).length === 0)
    invalid({ message: `No commits between ${base} and ${head}` });
  if (draft && !repo.plan.hasDrafts)
    invalid({ message: "Draft pull requests are not supported in this repository." });
  return view.showPull(repo, repo.openPull({ title, body, draft, head, base }));
}

function listPulls({ repo, args: { state = "open", head, base, direction }, page }: Call) {
  const listed = repo.pulls
    .map((pull) => view.showListedPull(repo, pull))
    .filter((pull) => [pull.state, "all"].includes(state) && (!base || pull.base.ref === base))
    // Without its owner, the filter is ignored.
    .filter((pull) => !head?.includes(":") || pull.head.label.toLowerCase() === head.toLowerCase());
  return page(direction === "asc" ? listed : listed.reverse());
}

/** The first look after either branch moved only starts the trial merge. */
function getPull({ repo, args }: Call) {
  const pull = repo.pull(Number(args.pull_number));
  if (pull.state === "open") {
    const parents = [repo.head(pull.base), pull.headSha] as const;
    if (pull.trial?.of !== parents.join()) pull.trial = { of: parents.join() };
    else if (pull.trial.sha === undefined) {
      const tree = repo.git.mergeTrees(...parents);
      pull.trial.sha = tree ? repo.git.writeCommit(tree, [...parents], "Trial merge") : null;
    }
  }
  return view.showPull(repo, pull);
}

function mergePull({
  repo,
  args: { pull_number, sha, merge_method = "merge", commit_title },
}: Call) {
  const pull = repo.pull(Number(pull_number));
  const { allow_merge_commit, allow_squash_merge, allow_rebase_merge } = repo.facts;
  const allowed: Loose = {
    merge: allow_merge_commit,
    squash: allow_squash_merge,
    rebase: allow_rebase_merge,
  };
  if (pull.state !== "open") refuse(405, "Pull Request is not mergeable");
  if (sha && sha !== pull.headSha)
    refuse(409, "Head branch was modified. Review and try the merge again.");
  if (pull.draft) refuse(405, "Pull Request is still a draft");
  if (pull.blocked) refuse(405, pull.blocked);
  if (!allowed[merge_method])
    refuse(405, `The ${merge_method} method is not allowed on this repository.`);
  const merged = repo.merge(pull.number, merge_method, commit_title);
  return { sha: merged, merged: true, message: "Pull Request successfully merged" };
}

function getAsset({ repo, args, accept }: Call) {
  const asset = found(
    repo.releases.flatMap(({ assets }) => assets).find(({ id }) => `${id}` === args.asset_id),
  );
  if (accept !== "application/octet-stream") return view.showAsset(asset);
  if (asset.redirect === false) return new Special({ status: 200, bytes: asset.bytes });
  return new Special({
    status: 302,
    location: asset.redirect ?? `/storage/${asset.id}?signature=1`,
  });
}

function workflowOf({ repo, args: { workflow_id } }: Call) {
  return found(
    repo.workflows.find(({ id, path }) =>
      [`${id}`, path, path.split("/").at(-1)].includes(workflow_id),
    ),
  );
}

function listRuns({ repo, args, page }: Call, workflowId?: number) {
  const runs = repo.runs.filter(
    (run) =>
      [run.workflow_id, undefined].includes(workflowId) &&
      [run.head_sha, undefined].includes(args.head_sha) &&
      [run.head_branch, undefined].includes(args.branch) &&
      [run.event, undefined].includes(args.event) &&
      [run.status, run.conclusion, undefined].includes(args.status),
  );
  return {
    total_count: runs.length,
    workflow_runs: page(runs).map((run) => view.showRun(repo, run)),
  };
}

const CONTENTS = {
  "git/get-ref": ({ repo, args }) => found(repo.git.ref(args.ref)) && view.showRef(repo, args.ref),
  "git/create-ref": ({ repo, args: { ref, sha } }) => {
    if (!/^refs\/[^/]+\/./.test(ref) || repo.git.attempt("check-ref-format", ref) === undefined)
      refuse(422, `${ref} is not a valid ref name.`);
    if (repo.git.ref(ref.slice(5))) refuse(422, "Reference already exists");
    return moveRef(repo, ref.slice(5), sha);
  },
  "git/update-ref": ({ repo, args: { ref, sha, force } }) => {
    const old = repo.git.ref(ref) ?? refuse(422, "Reference does not exist");
    if (!force && repo.git.attempt("merge-base", "--is-ancestor", old, sha) === undefined)
      refuse(422, "Update is not a fast forward");
    return moveRef(repo, ref, sha);
  },
  "git/delete-ref": ({ repo, args: { ref } }) => {
    if (!repo.git.ref(ref)) refuse(422, "Reference does not exist");
    if (ref.startsWith("heads/")) repo.push(ref.slice(6), null);
    else repo.git.run(["update-ref", "-d", `refs/${ref}`]);
    return new Special({ status: 204 });
  },
  "git/get-tag": ({ repo, args: { tag_sha: sha } }) => {
    found(objectOf(repo, sha, "tag"));
    const { one, message } = repo.git.parse(sha);
    return { sha, message, tag: one("tag"), object: { sha: one("object"), type: one("type") } };
  },
  "git/get-tree": ({ repo, args: { tree_sha, recursive } }) => {
    const sha = objectOf(repo, tree_sha, "tree") ? tree_sha : found(repo.git.resolve(tree_sha));
    return showTree(repo, sha, recursive !== undefined);
  },
  "git/create-tree": createTree,
  "git/get-blob": ({ repo, args: { file_sha: sha }, accept }) => {
    const bytes = found(objectOf(repo, sha, "blob"));
    if (/\.raw/.test(accept)) return new Special({ status: 200, bytes });
    return { sha, size: bytes.length, encoding: "base64", content: view.base64(bytes) };
  },
  "git/create-blob": ({ repo, args: { content, encoding } }) => ({
    sha: repo.git.write("blob", Buffer.from(content, encoding === "base64" ? "base64" : "utf8")),
  }),
  "git/get-commit": ({ repo, args: { commit_sha } }) =>
    found(objectOf(repo, commit_sha, "commit")) && view.showGitCommit(repo, commit_sha),
  "git/create-commit": ({ repo, args: { tree, parents = [], message } }) => {
    if (!objectOf(repo, tree, "tree")) refuse(422, "Tree SHA does not exist");
    if (!parents.every((sha: string) => objectOf(repo, sha, "commit")))
      refuse(422, "Parent SHA does not exist or is not a commit object");
    return view.showGitCommit(repo, repo.git.writeCommit(tree, parents, message));
  },
  "repos/get-commit": ({ repo, args: { ref } }) => {
    const commit = view.showCommit(
      repo,
      repo.git.resolve(ref) ?? refuse(422, `No commit found for SHA: ${ref}`),
    );
    const [parent] = commit.parents;
    return { ...commit, files: parent && repo.git.changes(parent.sha, commit.sha) };
  },
  "repos/get-branch": ({ repo, args: { branch } }) => ({
    name: branch,
    commit: view.showCommit(
      repo,
      repo.git.ref(`heads/${branch}`) ?? refuse(404, "Branch not found"),
    ),
  }),
  "repos/get-content": getContent,
  "repos/create-or-update-file-contents": putContent,
  "repos/compare-commits": compare,
  "repos/get-release-by-tag": ({ repo, args }) =>
    view.showRelease(
      repo,
      found(repo.releases.find(({ tag_name, draft }) => tag_name === args.tag && !draft)),
    ),
  "repos/list-releases": ({ repo, role, page }) =>
    page(repo.releases.filter(({ draft }) => !draft || role === "write")).map((each) =>
      view.showRelease(repo, each),
    ),
  "repos/list-release-assets": ({ repo, args, page }) =>
    page(found(repo.releases.find(({ id }) => `${id}` === args.release_id)).assets).map(
      view.showAsset,
    ),
  "repos/get-release-asset": getAsset,
  "pulls/merge": mergePull,
} satisfies Handlers;

const PULL_REQUESTS = {
  "pulls/create": createPull,
  "pulls/list": listPulls,
  "pulls/get": getPull,
  // `draft: false` is answered with 200, and does nothing.
  "pulls/update": ({ repo, args }) => {
    const pull = repo.pull(Number(args.pull_number));
    if (pull.mergeCommit && args.state === "open") invalid({ message: "state cannot be changed" });
    const { title = pull.title, body = pull.body, state = pull.state, base = pull.base } = args;
    return view.showPull(repo, Object.assign(pull, { title, body, state, base }));
  },
  "pulls/list-files": ({ repo, args, page }) => {
    const { baseSha, headSha } = repo.pull(Number(args.pull_number));
    return page(repo.git.changes(baseSha, headSha).slice(0, 3000));
  },
} satisfies Handlers;

const ACTIONS = {
  "actions/list-repo-workflows": ({ repo: { workflows }, page }) => ({
    total_count: workflows.length,
    workflows: page(workflows),
  }),
  "actions/get-workflow": workflowOf,
  "actions/list-workflow-runs": (call) => listRuns(call, workflowOf(call).id),
  "actions/list-workflow-runs-for-repo": (call) => listRuns(call),
} satisfies Handlers;

type Handlers = Record<string, (call: Call) => unknown>;

/** By OpenAPI's operation id. */
export const OPERATIONS = {
  // `permissions` are those of the token's owner, and say nothing of what the token may do.
  "repos/get": ({ repo, role }) => ({
    ...view.showRepo(repo.name, repo.facts),
    permissions: role && { admin: false, push: role === "write", pull: true },
  }),
  ...CONTENTS,
  ...PULL_REQUESTS,
  ...ACTIONS,
} satisfies Handlers;

export function permissionFor(operation: string): Permission | undefined {
  if (operation in CONTENTS) return "contents";
  if (operation in ACTIONS) return "actions";
  return operation === "repos/get" ? undefined : "pull_requests";
}

/** GraphQL's one mutation. The pull request's id may be in the text or in any variable. */
export function findPullToMarkReady(repos: Repo[], body: Loose) {
  if (!/^\s*mutation\b.*markPullRequestReadyForReview\s*\(\s*input\s*:/s.test(body.query))
    throw new Error("Only markPullRequestReadyForReview is served");
  const id = /PR_\d+_\d+/.exec(JSON.stringify(body))?.[0];
  return repos
    .flatMap((repo) => repo.pulls.map((pull) => ({ repo, pull, id })))
    .find(({ repo, pull }) => view.nodeIdOf(repo, pull) === id);
}
