import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { dataOf, faultOf, openGitHub } from "../../activities/github/client.ts";
import { inRepo, readFile, readTree } from "../../activities/github/git.ts";
import { startGitHub, WORKFLOW_PATH } from "../support/github.ts";
import { basicsFor } from "../support/github-basics.ts";

const github = await startGitHub();
const token = github.createToken();
const open = (token?: string) => openGitHub(basicsFor(github), token);
const client = await open(token);
const { git, pulls, repos, actions } = client.rest;
const faultIn = (request: Promise<unknown>) => request.then(() => expect.unreachable(), faultOf);

let count = 0;
function start(facts = {}) {
  const files = { "README.md": "Hello\n", [WORKFLOW_PATH]: "on: push\n" };
  const repo = github.createRepo(`acme/r${++count}`, { files, ...facts });
  return { repo, at: inRepo(repo.name) };
}

describe("the client", () => {
  const { repo, at } = start({ private: true });

  test.each([
    [{ status: 502 }, { isPassing: true, retryAfterMs: undefined }],
    ["drop", { isPassing: true, githubStatus: undefined }],
    ["cut short", { isPassing: true, githubStatus: undefined }],
    [
      { limit: "secondary", seconds: 7 },
      { isPassing: true, retryAfterMs: 7000 },
    ],
    [{ limit: "secondary" }, { isPassing: true, retryAfterMs: 60_000 }],
    [{ status: 429 }, { isPassing: true, retryAfterMs: 60_000 }],
    [
      { limit: "primary", seconds: 600 },
      { isPassing: true, retryAfterMs: expect.closeTo(600_000, -5) },
    ],
    [
      { status: 301, headers: { location: `${github.url}/repositories/1` } },
      { isPassing: false, message: expect.stringContaining("renamed") },
    ],
    [
      { status: 200, headers: { "content-type": "text/html" } },
      { isPassing: false, message: expect.stringContaining("ROVE_GITHUB_API_URL") },
    ],
  ] as const)("sends once, and knows whether %j will pass", async (fault, expected) => {
    const before = github.requests.length;
    github.fail("repos/get", fault);
    expect(await faultIn(repos.get(at))).toMatchObject(expected);
    expect(github.requests.length).toBe(before + 1);
  });

  test("tells an admin what to do about a missing, wrong or weak token, and never quotes it", async () => {
    const said = async (token?: string) =>
      (await faultIn(open(token).then(({ rest }) => rest.actions.listRepoWorkflows(at)))).message;
    expect(await said()).toContain("save a token if it is private");
    expect(await said("revoked")).toBe(
      `GitHub does not accept the token for ${repo.name}. It may have expired: save a new one.`,
    );
    expect(await said("two\nlines")).toBe(
      "The GitHub token has a space or a stray character. Paste it again.",
    );
    expect(await said(github.createToken({ repos: [] }))).toContain("that the token has access");
    expect(await said(github.createToken({ actions: "none" }))).toContain(
      "permission actions=read",
    );
  });

  test("does not take the token to a next page on another host", async () => {
    const other = await startGitHub();
    const next = client.request(`GET ${other.url}/repos/${repo.name}/pulls`);
    expect((await faultIn(next)).message).toContain("another host");
    expect(other.requests).toEqual([]);
  });

  test("passes on an error that is not GitHub's", () => {
    expect(() => faultOf(new RangeError("A bug"))).toThrow(RangeError);
  });

  test("reads exact bytes of any size, and only from regular files", async () => {
    const large = Buffer.alloc(1_200_000, "\ufeffé\r\n\0");
    const commit = repo.commit({
      ...{ "a/b c/large": large, empty: "", run: { executable: "ls" } },
      ...{ link: { symlink: "README.md" }, sub: { submodule: "1".repeat(40) } },
    });
    const read = (path: string, maxBytes?: number) =>
      readFile(client, repo.name, commit, path, { maxBytes });
    expect((await read("a/b c/large"))?.equals(large)).toBe(true);
    expect([`${await read("empty")}`, `${await read("run")}`, await read("a/none")]).toEqual([
      "",
      "ls",
      undefined,
    ]);
    await expect(read("link")).rejects.toThrow("link is a symlink");
    await expect(read("sub/file")).rejects.toThrow("which is a submodule");
    await expect(read("a")).rejects.toThrow("a is a folder");
    await expect(read("a/b c/large", 1000)).rejects.toThrow("over the limit of 1,000 bytes");

    const content = (path: string) => dataOf(repos.getContent({ ...at, path }));
    expect(await content("a/b c/large")).toMatchObject({ encoding: "none", content: "" });
    expect(await content("link")).toMatchObject({ type: "file", size: 6 });
    expect(await content("a")).toMatchObject([{ type: "dir", path: "a/b c" }]);
  });
});

describe("the stand-in", () => {
  test("drops every other file from a tree that has no base, and refuses git calls on an empty repository", async () => {
    const { repo, at } = start();
    const tree = [{ path: "new.md", mode: "100644", type: "blob", content: "New" } as const];
    const parent = await dataOf(git.getCommit({ ...at, commit_sha: repo.head() }));
    const alone = await dataOf(git.createTree({ ...at, tree }));
    expect(repo.paths(alone.sha)).toEqual(["new.md"]);
    const whole = await dataOf(git.createTree({ ...at, tree, base_tree: parent.tree.sha }));
    const { sha } = await dataOf(
      git.createCommit({ ...at, tree: whole.sha, parents: [parent.sha], message: "Add" }),
    );
    const branch = () => git.createRef({ ...at, ref: "refs/heads/rove/aip-1", sha });
    await branch();
    expect(repo.paths("rove/aip-1")).toEqual([WORKFLOW_PATH, "README.md", "new.md"]);
    expect((await faultIn(branch())).message).toContain("Reference already exists");
    expect(
      await dataOf(repos.compareCommitsWithBasehead({ ...at, basehead: "main...rove/aip-1" })),
    ).toMatchObject({ status: "ahead", files: [{ filename: "new.md", status: "added" }] });
    expect(await dataOf(repos.getBranch({ ...at, branch: "rove/aip-1" }))).toMatchObject({
      commit: { sha },
    });
    expect((await dataOf(repos.getCommit({ ...at, ref: sha }))).files).toHaveLength(1);
    expect(repo.git.run(["fsck", "--strict", "--no-dangling"])).toBe("");

    const empty = github.createRepo("acme/empty");
    expect((await faultIn(readTree(client, empty.name, "main"))).message).toBe(
      "acme/empty is empty. Give it a first commit, such as a README.",
    );
    await repos.createOrUpdateFileContents({
      ...inRepo(empty.name),
      path: "a.md",
      content: btoa("A"),
      message: "Start",
    });
    expect(empty.paths()).toEqual(["a.md"]);
  });

  test.each([
    ["merge", 2],
    ["squash", 1],
    ["rebase", 1],
  ] as const)("takes a draft through to a %s", async (merge_method, parents) => {
    const { repo, at } = start();
    const stale = repo.commit({ "a.md": "A\n" }, { branch: "topic" });
    const create = () =>
      pulls.create({ ...at, title: "Add", head: "topic", base: "main", draft: true });
    const { number, node_id } = await dataOf(create());
    expect((await faultIn(create())).message).toContain("A pull request already exists");
    const pull = { ...at, pull_number: number };
    const sha = repo.commit({ "README.md": "Changed\n" }, { branch: "topic" });
    repo.commit({ "other.md": "Meanwhile\n" });

    expect(await dataOf(pulls.get(pull))).toMatchObject({ mergeable: null, head: { sha } });
    const trial = await dataOf(pulls.get(pull));
    expect(trial).toMatchObject({
      mergeable: true,
      merged: false,
      merge_commit_sha: expect.any(String),
    });
    expect((await dataOf(pulls.update({ ...pull, draft: false }))).draft).toBe(true);
    expect((await faultIn(pulls.merge({ ...pull, sha }))).githubStatus).toBe(405);
    const markReady = (id: string) =>
      client.graphql(
        "mutation ($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { clientMutationId } }",
        { id },
      );
    expect(await faultIn(markReady("PR_0_0"))).toMatchObject({ isPassing: false });
    await markReady(node_id);
    expect((await faultIn(pulls.merge({ ...pull, sha: stale }))).githubStatus).toBe(409);
    await pulls.merge({ ...pull, sha, merge_method });

    expect(await dataOf(pulls.get(pull))).toMatchObject({
      merged: true,
      merge_commit_sha: repo.head(),
    });
    expect(repo.head()).not.toBe(trial.merge_commit_sha);
    expect(repo.git.parse(repo.head()).all("parent")).toHaveLength(parents);
    expect(repo.paths()).toEqual([WORKFLOW_PATH, "README.md", "a.md", "other.md"]);
    github.paging.most = 1;
    const files = await client.paginate(pulls.listFiles, pull);
    github.paging.most = 100;
    expect(files.map(({ filename, status }) => `${filename} ${status}`)).toEqual([
      "README.md modified",
      "a.md added",
    ]);
    expect(await dataOf(pulls.list({ ...at, head: "acme:topic" }))).toEqual([]);
    expect(await dataOf(pulls.list({ ...at, head: "acme:topic", state: "all" }))).toMatchObject([
      { number },
    ]);
    const unversioned = await fetch(`${github.url}/repos/${repo.name}/pulls/${number}`);
    expect(await unversioned.json()).not.toHaveProperty("merge_commit_sha");
  });

  test("lists a commit's runs, newest first", async () => {
    const { repo, at } = start();
    repo.runWorkflow(repo.head(), { conclusion: "failure" });
    repo.runWorkflow(repo.head(), { head_repository: "fork/copy" });
    repo.runWorkflow("2".repeat(40));
    const { id } = await dataOf(actions.getWorkflow({ ...at, workflow_id: "plugin-release.yml" }));
    const runs = await client.paginate(actions.listWorkflowRuns, {
      ...at,
      workflow_id: id,
      head_sha: repo.head(),
    });
    expect(runs).toMatchObject([
      { path: `${WORKFLOW_PATH}@main`, head_repository: { full_name: "fork/copy" } },
      { conclusion: "failure" },
    ]);
  });

  test("holds or loses a request on either side of its effect", async () => {
    const { repo, at } = start();
    const create = (name: string) =>
      git.createRef({ ...at, ref: `refs/heads/${name}`, sha: repo.head() });
    for (const after of [false, true]) {
      const held = github.hold("git/create-ref", { after });
      const fault = faultIn(create(`after-${after}`));
      await held.reached;
      held.drop();
      expect((await fault).isPassing).toBe(true);
    }
    expect(repo.branches()).toEqual(["after-true", "main"]);
  });

  test("notices a request or a reply that does not fit GitHub's description", async () => {
    const { at } = start();
    await git.createBlob({ ...at, content: "A", colour: "red" });
    const undo = github.tamper("repos/get", (reply) => Object.assign(reply, { id: "one" }));
    await repos.get(at);
    undo();
    expect(github.violations.splice(0)).toEqual([
      "The request git/create-blob: unknown field colour",
      "The reply to repos/get: data/id must be integer",
    ]);
  });

  test("signs its webhooks", async () => {
    const server = createServer(async (request, response) => {
      const signature = createHmac("sha256", "s")
        .update(await text(request))
        .digest("hex");
      response
        .writeHead(request.headers["x-hub-signature-256"] === `sha256=${signature}` ? 202 : 401)
        .end();
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    const to = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    expect(await github.sendWebhook(to, { secret: "s", repo: start().repo, event: "ping" })).toBe(
      202,
    );
    server.close();
  });
});
