import type { Loose } from "./github-openapi.ts";
import { type Asset, idOf, type Pull, type Release, type Repo } from "./github-repo.ts";

const MERGED_AT = "2026-01-02T00:00:00Z";

export const pageOf = (name: string, path = "") => `https://github.invalid/${name}${path}`;
export const nodeIdOf = (repo: Repo, pull: Pull) => `PR_${idOf(repo.name)}_${pull.number}`;

/** GitHub's base64 has line breaks. */
export const base64 = (bytes: Buffer) => bytes.toString("base64").replace(/.{1,60}/g, "$&\n");

export function showRepo(fullName: string, facts: Loose = {}) {
  const [login, name] = fullName.split("/");
  const html_url = pageOf(fullName);
  return { id: idOf(fullName), name, full_name: fullName, owner: { login }, html_url, ...facts };
}

export function showRef({ git }: Repo, name: string) {
  const sha = git.ref(name) ?? "";
  return { ref: `refs/${name}`, object: { sha, type: git.read(sha)?.type } };
}

export function showGitCommit({ git, name }: Repo, sha: string) {
  const { one, all, message } = git.parse(sha);
  const date = new Date(Number(one("author").split(" ").at(-2)) * 1000).toISOString();
  const author = { name: "Test", email: "test@example.com", date };
  return {
    ...{ sha, message, author, committer: author, html_url: pageOf(name, `/commit/${sha}`) },
    ...{ tree: { sha: one("tree") }, parents: all("parent").map((parent) => ({ sha: parent })) },
  };
}

export function showCommit(repo: Repo, sha: string) {
  const { parents, html_url, message, author, committer, tree } = showGitCommit(repo, sha);
  return { sha, parents, html_url, commit: { message, author, committer, tree } };
}

/** As in a list, which says neither `merged` nor `mergeable`. */
export function showListedPull(repo: Repo, pull: Pull) {
  const { number, title, body, draft, state, mergeCommit } = pull;
  const side = (name: string | null, ref: string, sha: string) => ({
    ...{ ref, sha, label: `${name?.split("/")[0]}:${ref}` },
    repo: name === null ? null : showRepo(name, repo.facts),
  });
  return {
    ...{
      id: idOf(nodeIdOf(repo, pull)),
      node_id: nodeIdOf(repo, pull),
      number,
      title,
      body,
      draft,
      state,
    },
    html_url: pageOf(repo.name, `/pull/${number}`),
    head: side(pull.headRepo, pull.head, pull.headSha),
    base: side(repo.name, pull.base, pull.baseSha),
    merge_commit_sha: mergeCommit ?? pull.trial?.sha ?? null,
    merged_at: mergeCommit ? MERGED_AT : null,
    closed_at: state === "closed" ? MERGED_AT : null,
  };
}

export function showPull(repo: Repo, pull: Pull) {
  const trial = pull.state === "open" ? pull.trial?.sha : undefined;
  const obstacle = (pull.draft && "draft") || (pull.blocked && "blocked");
  return {
    ...showListedPull(repo, pull),
    merged: pull.mergeCommit !== undefined,
    merged_by: pull.mergeCommit ? { login: "maintainer" } : null,
    mergeable: trial === undefined ? null : trial !== null,
    mergeable_state: trial === undefined ? "unknown" : trial ? obstacle || "clean" : "dirty",
    commits: repo.git.between(pull.baseSha, pull.headSha).length,
    changed_files: repo.git
      .run(["diff", "--name-only", "-M", `${pull.baseSha}...${pull.headSha}`])
      .split("\n")
      .filter(Boolean).length,
  };
}

export function showAsset({ bytes, redirect, ...fields }: Asset) {
  return { ...fields, content_type: "application/json" };
}

export function showRelease(repo: Repo, release: Release) {
  return {
    ...release,
    html_url: pageOf(repo.name, `/releases/tag/${release.tag_name}`),
    published_at: release.draft ? null : MERGED_AT,
    assets: release.assets.map(showAsset),
  };
}

export function showRun(repo: Repo, run: Loose) {
  return {
    ...run,
    html_url: pageOf(repo.name, `/actions/runs/${run.id}`),
    repository: showRepo(run.repository),
    head_repository: showRepo(run.head_repository),
  };
}
