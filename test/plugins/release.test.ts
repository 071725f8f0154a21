import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { fetchRelease } from "../../activities/plugins/release.ts";
import { mayServeAssets } from "../../activities/plugins/release-asset.ts";
import { MAX_MANIFEST_BYTES } from "../../core/plugins/limits.ts";
import { skillsOf } from "../../core/plugins/manifest.ts";
import { type Format, Repo, Tag } from "../../core/plugins/release.ts";
import { type Files, startGitHub } from "../support/github.ts";
import { basicsFor } from "../support/github-basics.ts";

const [github, elsewhere] = [await startGitHub(), await startGitHub()];
const token = github.createToken({ contents: "read", pull_requests: "none", actions: "none" });
const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");

const FILE = "rove-plugin.json";
const SKILL =
  "\ufeff---\r\nname: disk\r\ndescription: Use when: disk is full\r\n---\r\nRun df.\r\n---\r\nThen du.\r\n";
const manifest = (fields = {}) =>
  JSON.stringify(
    {
      ...{ schemaVersion: 1, apiVersion: 1, id: "ops", name: "Ops", version: "1.0.0" },
      ...{
        category: "agent",
        description: "",
        skills: [{ name: "Disk", markdown: SKILL }],
        ...fields,
      },
    },
    null,
    2,
  );

let count = 0;
function publish(files: Files = { [FILE]: manifest() }, tag = "v1.0.0") {
  const repo = github.createRepo(`acme/r${++count}`, { files, private: true });
  const release = repo.release({ tag });
  const fetch = (format: Format = "rove", basics = basicsFor(github)) =>
    fetchRelease(basics, { repo: repo.name, tag, format, token });
  return { repo, release, asset: release.assets[0], fetch };
}

test.each([
  " Acme/Tools ",
  "acme/tools/",
  "github.com/acme/tools",
  "https://github.com/Acme/tools.git",
  "https://github.com/acme/tools/releases/tag/v1.0.0",
  "https://github.com/acme/tools?tab=readme-ov-file#install",
  "git@github.com:acme/tools.git",
])("%j names acme/tools", (text) => {
  expect(Repo.parse(text)).toBe("acme/tools");
});

test("a name or a tag that could change a request's path is refused before any is sent", async () => {
  for (const name of [
    "acme",
    "acme/..",
    "../tools",
    "acme/tools/pulls",
    "acme/to ols",
    "acme/a%2fb",
  ])
    expect(Repo.safeParse(name).success, name).toBe(false);
  for (const tag of ["", "v1..2", "-v1", "v1?x", "v".repeat(201)])
    expect(Tag.safeParse(tag).success, tag).toBe(false);
  const wanted = { repo: "acme/tools", tag: "../latest", format: "rove" } as const;
  await expect(fetchRelease(basicsFor(elsewhere), wanted)).rejects.toThrow("tag: Expected a tag");
  expect(elsewhere.requests).toEqual([]);
});

describe("a native release", () => {
  test("is read from its tag's commit, with a digest of the original bytes and the evidence", async () => {
    const bytes = `\ufeff${manifest().replaceAll("\n", "\r\n")}\r\n`;
    const { repo, release, asset, fetch } = publish({ [FILE]: bytes }, "ops/v1.0.0");
    const commit = repo.head();
    repo.tag("ops/v1.0.0", commit, 5);
    repo.commit({ [FILE]: manifest({ version: "2.0.0" }) });
    const found = await fetch();
    expect(found).toMatchObject({
      ...{
        repo: repo.name,
        tag: "ops/v1.0.0",
        format: "rove",
        releaseId: release.id,
        assetId: asset.id,
      },
      ...{
        commit,
        digest: sha256(bytes),
        manifest: { version: "1.0.0" },
        references: [],
        leftOut: [],
      },
    });
    expect(skillsOf(found.manifest)).toMatchObject([
      { name: "disk", description: "Use when: disk is full", body: "Run df.\n---\nThen du." },
    ]);
    expect(found.checks.map(({ check }) => check).join(" ")).toBe(
      "release tag asset size digest source manifest",
    );
    expect(github.requests.findLast(({ operation }) => operation === "storage")).toMatchObject({
      token: undefined,
      status: 200,
    });
  });

  test("may be over 1 MB, be served without a redirect and have no listed digest", async () => {
    const skills = [1, 2, 3, 4, 5].map((n) => ({
      name: `Skill ${n}`,
      markdown: "Word ".repeat(50_000),
    }));
    const { asset, fetch } = publish({ [FILE]: manifest({ skills }) });
    Object.assign(asset, { redirect: false, digest: null });
    const found = await fetch();
    expect(found.manifest.skills).toHaveLength(5);
    expect(found.checks[4].found).toContain("GitHub lists none");
  });

  type Published = ReturnType<typeof publish>;
  const other = manifest({ version: "6.6.6" });
  const retag = ({ repo }: Published, files: Files) => repo.tag("v1.0.0", repo.commit(files));
  const rerelease = ({ repo }: Published, text: string) =>
    repo.release({ tag: "v1.0.0", commit: repo.commit({ [FILE]: text }) });
  const plainHttp = {
    servers: [{ id: "a", name: "A", url: "http://mcp.example.com" }],
    capabilities: ["mcp:a"],
  };

  test.each<[string, string, string, (published: Published) => unknown]>([
    ["only a tag", "release", "no published release", ({ repo }) => repo.releases.pop()],
    ["a draft", "release", "no published release", ({ release }) => (release.draft = true)],
    ["a prerelease", "prerelease", "is a prerelease", ({ release }) => (release.prerelease = true)],
    [
      "a deleted tag",
      "tag",
      "has no tag",
      ({ repo }) => repo.git.run(["update-ref", "-d", "refs/tags/v1.0.0"]),
    ],
    ["six annotated hops", "tag", "within 5", ({ repo }) => repo.tag("v1.0.0", repo.head(), 6)],
    [
      "a tag on a blob",
      "tag",
      "lead to a commit",
      ({ repo }) => repo.tag("v1.0.0", repo.git.write("blob", "A"), 1),
    ],
    ["no asset", "asset", "no asset named", ({ asset }) => (asset.name = "Rove-Plugin.json")],
    ["an unfinished upload", "asset", "has not finished", ({ asset }) => (asset.state = "open")],
    [
      "two assets",
      "asset",
      "more than one",
      ({ repo, release }) => release.assets.push(repo.asset(FILE, other)),
    ],
    [
      "a huge asset",
      "asset",
      "limit of 64 MB",
      ({ asset }) => (asset.size = MAX_MANIFEST_BYTES + 1),
    ],
    ["more bytes than listed", "size", "GitHub lists", ({ asset }) => asset.size--],
    ["fewer bytes than listed", "size", "GitHub lists", ({ asset }) => asset.size++],
    [
      "other bytes than listed",
      "digest",
      "SHA-256",
      ({ asset }) => (asset.bytes = Buffer.from(other)),
    ],
    [
      "a replaced asset",
      "source",
      "differs",
      ({ repo, release }) => (release.assets = [repo.asset(FILE, other)]),
    ],
    ["a moved tag", "source", "differs", (it) => retag(it, { [FILE]: `${manifest()}\n` })],
    [
      "no committed file",
      "source",
      "at its root",
      (it) => retag(it, { [FILE]: null, [`a/${FILE}`]: manifest() }),
    ],
    [
      "a symlink",
      "file",
      "is a symlink",
      (it) => retag(it, { [FILE]: { symlink: "a.json" }, "a.json": manifest() }),
    ],
    ["a bad field", "manifest", "version:", (it) => rerelease(it, manifest({ version: "1" }))],
    [
      "a plain HTTP server",
      "manifest",
      "servers.0.url",
      (it) => rerelease(it, manifest(plainHttp)),
    ],
    [
      "a redirect elsewhere",
      "download",
      "keeps no assets",
      ({ asset }) => (asset.redirect = `${elsewhere.url}/storage/1`),
    ],
    [
      "a second redirect",
      "download",
      "follows none",
      () =>
        github.fail("storage", {
          status: 302,
          headers: { location: `${elsewhere.url}/storage/1` },
        }),
    ],
  ])("with %s fails the check %j", async (_name, check, words, breakIt) => {
    const published = publish();
    breakIt(published);
    await expect(published.fetch()).rejects.toMatchObject({
      status: 422,
      check,
      message: expect.stringContaining(words),
    });
    expect(elsewhere.requests).toEqual([]);
  });

  test.each([{ status: 503 }, "drop", "cut short"] as const)(
    "can be tried again after its download met %j",
    async (fault) => {
      const { fetch } = publish();
      github.fail("storage", fault);
      await expect(fetch()).rejects.toMatchObject({ name: "GitHubFault", isPassing: true });
      expect((await fetch()).digest).toBe(sha256(manifest()));
    },
  );

  test("in a hidden repository asks for a token, not for a release", async () => {
    const wanted = { repo: publish().repo.name, tag: "v1.0.0", format: "rove" } as const;
    await expect(fetchRelease(basicsFor(github), wanted)).rejects.toThrow(
      "save a token if it is private",
    );
  });

  test("may come from an Enterprise Server's private address, but never from Rove's own port", async () => {
    const { fetch } = publish();
    const deployed = basicsFor(github, { ROVE_URL: "https://rove.example.com" });
    expect((await fetch("rove", deployed)).manifest.id).toBe("ops");
    const ownPorts = [Number(new URL(github.url).port)];
    await expect(fetch("rove", { ...deployed, ownPorts })).rejects.toMatchObject({
      check: "download",
    });
  });

  test.each([
    ["https://release-assets.githubusercontent.com/a?sig=1", true],
    ["https://objects.githubusercontent.com/a", true],
    ["https://git.example.com/storage/a", true],
    ["https://media.git.example.com/releases/1/files/2", true],
    ["https://pages.git.example.com/a", false],
    ["http://objects.githubusercontent.com/a", false],
    ["https://objects.githubusercontent.com:8443/a", false],
    ["https://objects.githubusercontent.com.example.com/a", false],
    ["https://raw.githubusercontent.com/a", false],
  ])("whether %s may serve an asset is %s", (url, expected) => {
    expect(mayServeAssets(new URL(url), "https://git.example.com/api/v3")).toBe(expected);
  });
});

describe("a foreign release", () => {
  const { repo, release, fetch } = publish({
    "SKILL.md": SKILL,
    "notes/hosts.md": "db1",
    "run.sh": { executable: "df" },
  });

  test("is imported from its commit, and needs no asset", async () => {
    expect(await fetch("codex-skill")).toMatchObject({
      ...{ format: "codex-skill", releaseId: release.id, assetId: null, commit: repo.head() },
      manifest: { id: "disk", version: "1.0.0" },
      references: [{ skill: "disk", files: [{ path: "notes/hosts.md", text: "db1" }] }],
      leftOut: [{ what: "run.sh" }],
      provenance: {
        files: [{ path: "SKILL.md", sha256: sha256(SKILL) }, { path: "notes/hosts.md" }],
      },
    });
    await expect(fetch("rove")).rejects.toThrow("choose that format");
  });

  test.each([
    ["git/get-tree", { truncated: true }, "tree", "more files than GitHub will list"],
    ["git/get-blob", { bytes: SKILL.replace("df", "rm") }, "blob", "SKILL.md does not match"],
    ["repos/get-release-by-tag", { draft: true }, "release", "no published release"],
    ["repos/get-release-by-tag", { prerelease: true }, "prerelease", "is a prerelease"],
  ] as const)("is refused when %s says %j", async (operation, lie, check, words) => {
    const undo = github.tamper(operation, (reply) => {
      if (reply.bytes?.toString() !== "db1") Object.assign(reply, lie);
    });
    const error = await fetch("codex-skill").catch((thrown) => thrown);
    undo();
    expect(error).toMatchObject({ check, message: expect.stringContaining(words) });
  });
});
