import { dataOf, type GitHub, GitHubFault } from "./client.ts";
import { inRepo } from "./git.ts";
import { unlessRefused } from "./refusals.ts";

export type Comparison = { mergeBase: string; files: { filename: string; status: string }[] };

/** Undefined if there is no such branch, as in an empty repository. */
export async function readHead(
  github: GitHub,
  repo: string,
  branch: string,
): Promise<string | undefined> {
  const request = github.rest.git.getRef({ ...inRepo(repo), ref: `heads/${branch}` });
  return (await unlessRefused([404, 409], request)).data?.object.sha;
}

/** An empty repository gets a README first, because a pull request needs a branch to go into. */
export async function openDefaultBranch(
  github: GitHub,
  repo: string,
): Promise<{ branch: string; commit: string }> {
  const where = inRepo(repo);
  const { default_branch: branch } = await dataOf(github.rest.repos.get(where));
  const commit = await readHead(github, repo, branch);
  if (commit) return { branch, commit };
  const content = Buffer.from(`# ${where.repo}\n`).toString("base64");
  const readme = { ...where, path: "README.md", message: "Add a README", content };
  await unlessRefused([409, 422], github.rest.repos.createOrUpdateFileContents(readme));
  const first = await readHead(github, repo, branch);
  if (first) return { branch, commit: first };
  throw new GitHubFault(`${repo} has no branch ${branch} yet.`, { isPassing: true });
}

/** A commit with the tree of `base` and these files. No branch points to it yet. */
export async function commitFiles(
  github: GitHub,
  repo: string,
  {
    base,
    parents,
    message,
    files,
  }: { base: string; parents: string[]; message: string; files: Record<string, string> },
): Promise<string> {
  const [{ git }, where] = [github.rest, inRepo(repo)];
  const tree = [];
  for (const [path, text] of Object.entries(files)) {
    const content = Buffer.from(text).toString("base64");
    const { sha } = await dataOf(git.createBlob({ ...where, content, encoding: "base64" }));
    tree.push({ path, sha, mode: "100644", type: "blob" } as const);
  }
  // Without `base_tree`, every other file would be deleted.
  const before = await dataOf(git.getCommit({ ...where, commit_sha: base }));
  const { sha } = await dataOf(git.createTree({ ...where, base_tree: before.tree.sha, tree }));
  return (await dataOf(git.createCommit({ ...where, message, parents, tree: sha }))).sha;
}

/** A branch that is already there is left where it is. */
export async function ensureBranch(
  github: GitHub,
  repo: string,
  branch: string,
  sha: string,
): Promise<void> {
  const request = github.rest.git.createRef({ ...inRepo(repo), ref: `refs/heads/${branch}`, sha });
  const { fault } = await unlessRefused([422], request);
  if (fault && !(await readHead(github, repo, branch))) throw fault;
}

/** Never by force. False if someone else has pushed meanwhile. */
export async function advanceBranch(
  github: GitHub,
  repo: string,
  branch: string,
  sha: string,
): Promise<boolean> {
  const request = github.rest.git.updateRef({ ...inRepo(repo), ref: `heads/${branch}`, sha });
  const { fault } = await unlessRefused([422], request);
  if (fault && !/fast.forward/i.test(fault.message)) throw fault;
  return !fault;
}

export async function readFirstParent(
  github: GitHub,
  repo: string,
  commit: string,
): Promise<string | undefined> {
  const request = github.rest.git.getCommit({ ...inRepo(repo), commit_sha: commit });
  return (await dataOf(request)).parents[0]?.sha;
}

/** By commits, because a pull request's own list of files follows a head that may have moved. */
export async function compare(
  github: GitHub,
  repo: string,
  base: string,
  head: string,
): Promise<Comparison> {
  const request = github.rest.repos.compareCommitsWithBasehead({
    ...inRepo(repo),
    basehead: `${base}...${head}`,
  });
  const { merge_base_commit: mergeBase, files = [] } = await dataOf(request);
  return { mergeBase: mergeBase.sha, files };
}
