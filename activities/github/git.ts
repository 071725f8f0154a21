import { createHash } from "node:crypto";
import { MAX_MANIFEST_BYTES } from "../../core/plugins/limits.ts";
import { FailedCheck } from "../../core/plugins/release.ts";
import { excerpt } from "../../core/text.ts";
import { dataOf, type GitHub, unlessMissing } from "./client.ts";

const MAX_TAG_HOPS = 5;

export type TreeEntry = {
  path: string;
  kind: "file" | "folder" | "symlink" | "submodule";
  sha: string;
  size: number;
};

const KINDS: Record<string, TreeEntry["kind"]> = {
  "040000": "folder",
  "120000": "symlink",
  "160000": "submodule",
};

/** `owner/name` as Octokit's parameters. */
export function inRepo(fullName: string): { owner: string; repo: string } {
  const [owner = "", repo = ""] = fullName.split("/");
  return { owner, repo };
}

export function sha256(content: Uint8Array | string): string {
  return createHash("sha256").update(content).digest("hex");
}

/** The commit that a tag names. A release's `target_commitish` proves nothing. */
export async function resolveTag(github: GitHub, repo: string, tag: string): Promise<string> {
  const ref = await unlessMissing(github.rest.git.getRef({ ...inRepo(repo), ref: `tags/${tag}` }));
  if (!ref) throw new FailedCheck("tag", `${repo} has no tag ${tag}.`);
  let { object } = ref;
  for (let hop = 0; object.type === "tag" && hop < MAX_TAG_HOPS; hop++)
    ({ object } = await dataOf(github.rest.git.getTag({ ...inRepo(repo), tag_sha: object.sha })));
  if (object.type === "commit") return object.sha;
  const problem = `The tag ${tag} does not lead to a commit within ${MAX_TAG_HOPS} annotated tags.`;
  throw new FailedCheck("tag", problem);
}

/** All that is in a commit or a tree, or with `recursive: false` only its top level. */
export async function readTree(
  github: GitHub,
  repo: string,
  sha: string,
  { recursive = true } = {},
): Promise<TreeEntry[]> {
  // GitHub recurses for any value of the parameter, even "false".
  const { tree, truncated } = await dataOf(
    github.rest.git.getTree({
      ...inRepo(repo),
      tree_sha: sha,
      ...(recursive && { recursive: "1" }),
    }),
  );
  if (truncated) throw new FailedCheck("tree", `${repo} has more files than GitHub will list.`);
  return tree.map(({ path, mode, sha, size = 0 }) => ({
    path,
    kind: KINDS[mode] ?? "file",
    sha,
    size,
  }));
}

/** A regular file's exact bytes, checked against the hash that the tree gives for it. */
export async function readBlob(github: GitHub, repo: string, entry: TreeEntry): Promise<Buffer> {
  const name = excerpt(entry.path, 200);
  if (entry.kind !== "file")
    throw new FailedCheck("file", `${name} is a ${entry.kind}, not a regular file.`);
  const body = await dataOf(
    github.request<string>("GET /repos/{owner}/{repo}/git/blobs/{file_sha}", {
      ...{ ...inRepo(repo), file_sha: entry.sha },
      headers: { accept: "application/vnd.github.raw+json" },
      request: { parseSuccessResponseBody: false },
    }),
  );
  const bytes = Buffer.from(await new Response(body).arrayBuffer());
  const hash = createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
  if (hash !== entry.sha || bytes.length !== entry.size)
    throw new FailedCheck(
      "blob",
      `What GitHub sent for ${name} does not match its hash in the commit.`,
    );
  return bytes;
}

/**
 * A file's exact bytes at a commit, or undefined if it is not there. It goes by trees and blobs, because
 * the contents API follows symlinks and stops at 1 MB.
 */
export async function readFile(
  github: GitHub,
  repo: string,
  commit: string,
  path: string,
  { maxBytes = MAX_MANIFEST_BYTES } = {},
): Promise<Buffer | undefined> {
  let entry: TreeEntry | undefined = { path: "", kind: "folder", sha: commit, size: 0 };
  for (const name of path.split("/")) {
    if (entry.kind !== "folder")
      throw new FailedCheck("file", `${path} lies under ${entry.path}, which is a ${entry.kind}.`);
    const entries = await readTree(github, repo, entry.sha, { recursive: false });
    entry = entries.find((each) => each.path === name);
    if (!entry) return undefined;
  }
  if (entry.size > maxBytes)
    throw new FailedCheck(
      "file",
      `${path} is over the limit of ${maxBytes.toLocaleString("en")} bytes.`,
    );
  return readBlob(github, repo, { ...entry, path });
}
