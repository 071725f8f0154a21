// biome-ignore-all lint/suspicious/noTemplateCurlyInString: other tools write their variables so
import { createHash } from "node:crypto";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { TreeEntry } from "../../activities/github/git.ts";
import { importPlugin } from "../../activities/plugins/import/index.ts";
import { type ForeignFormat, matchesGlob } from "../../activities/plugins/import/layout.ts";
import { MAX_FILES } from "../../activities/plugins/import/source.ts";
import { skillsOf } from "../../core/plugins/manifest.ts";
import { FailedCheck } from "../../core/plugins/release.ts";

/** An object is saved as JSON. */
type Files = Record<string, string | Buffer | object>;
const [SYMLINK, SUBMODULE] = [{ kind: "symlink" }, { kind: "submodule" }];
const [CLAUDE, CURSOR] = [".claude-plugin/plugin.json", ".cursor-plugin/plugin.json"];

const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");
const skill = (name: string, more = "") =>
  `---\nname: ${name}\ndescription: About ${name}\n${more}---\nDo ${name}.\n`;
const rule = (body: string, always = true) =>
  `---\ndescription: A rule\nglobs: *.ts, *.tsx\nalwaysApply: ${always}\n---\n\n${body}\n`;
const remote = (headers?: object, url = "https://mcp.example.com/mcp") => ({
  type: "http",
  url,
  headers,
});

function run(format: ForeignFormat, files: Files, { tag = "v2.3.4", reads = [] as string[] } = {}) {
  const bytesOf = (file: Files[string]) =>
    Buffer.from(typeof file === "string" || file instanceof Buffer ? file : JSON.stringify(file));
  const tree = Object.entries(files).map(([path, file]) => ({
    ...{ path, kind: "file", sha: "", size: bytesOf(file).length },
    ...((file === SYMLINK || file === SUBMODULE) && file),
  })) as TreeEntry[];
  const read = async ({ path }: TreeEntry) => {
    reads.push(path);
    return bytesOf(files[path]);
  };
  return importPlugin({
    format,
    repo: "acme/team.tools",
    tag,
    tree,
    read,
    mayUseHttp: () => false,
  });
}

const names = async (format: ForeignFormat, files: Files) =>
  (await run(format, files)).manifest.skills.map(({ name }) => name);
const reasons = ({ leftOut }: Awaited<ReturnType<typeof run>>) =>
  Object.fromEntries(leftOut.map(({ what, why }) => [what, why]));
const saying = (expected: Record<string, string>) =>
  Object.fromEntries(
    Object.entries(expected).map(([what, words]) => [what, expect.stringContaining(words)]),
  );

const FULL: Files = {
  [CLAUDE]: {
    ...{
      name: "on-call",
      displayName: "On call",
      version: "1.2.0",
      description: "Pages and disks",
    },
    ...{
      author: { name: "Acme", url: "https://example.com" },
      license: "MIT",
      keywords: ["ops", "disk"],
    },
    ...{ skills: ["./extra/", "./gone"], hooks: "./hooks/hooks.json", colour: "red" },
    mcpServers: {
      Status_Page: { url: "${STATUS_URL:-https://status.example.com}/mcp", timeout: 5 },
    },
    userConfig: { pager_key: { type: "string", title: "Pager key" }, region: { type: "string" } },
  },
  ".mcp.json": {
    pager: remote({ Authorization: "Bearer ${user_config.pager_key}" }),
    tickets: remote({ authorization: "Bearer ${TICKETS_TOKEN}" }),
    local: { command: "npx", args: ["some-server"] },
  },
  "skills/disk/SKILL.md": skill("disk", "license: MIT\nallowed-tools: Bash\n"),
  "skills/disk/references/hosts.md": "db1\r\n",
  "skills/disk/examples/query.ts": "select()",
  "skills/disk/scripts/clean.py": "clean()",
  "skills/disk/tidy": "#!/bin/sh\nrm x",
  "skills/disk/chart.png": Buffer.from([0x89, 0]),
  "skills/disk/dump": Buffer.from([1, 0, 2]),
  "skills/disk/huge.csv": "a".repeat(2 ** 20 + 1),
  "skills/disk/.env": "A=1",
  "skills/broken/SKILL.md": "---\nname: broken\n---\nNo description.",
  "skills/broken/notes.md": "Notes",
  "skills/deep/er/SKILL.md": skill("deeper"),
  "skills/twin/SKILL.md": skill("disk"),
  "skills/vars/SKILL.md": `${skill("vars")}\${settings.url}`,
  "extra/skill.md": skill("paging"),
  "hooks/hooks.json": {},
  "commands/page.md": "Page",
  "agents/triage.md": "Triage",
  ".lsp.json": {},
  "docs/a.md": "A",
  "docs/b.md": "B",
  "AGENTS.md": SYMLINK,
  "README.md": "Read me",
  ".github/workflows/ci.yml": "on: push",
  LICENSE: "The licence",
};

describe("a Claude Code plugin", () => {
  test("gives its skills, references, servers, secrets and provenance", async () => {
    const { manifest, references, provenance } = await run("claude-code", FULL);
    const [pager, tickets] = ["pager_key", "TICKETS_TOKEN"].map(
      (name) => `token-${sha256(name).slice(0, 16)}`,
    );
    expect(manifest).toEqual({
      ...{
        schemaVersion: 1,
        apiVersion: 1,
        category: "agent",
        operations: [],
        pages: [],
        settings: [],
      },
      ...{
        id: "on-call",
        name: "On call",
        version: "1.2.0",
        description: "Pages and disks",
        instructions: "",
      },
      skills: [
        { name: "paging", markdown: skill("paging").trim() },
        { name: "disk", markdown: `${FULL["skills/disk/SKILL.md"]}`.trim() },
      ],
      servers: [
        { id: "status-page", name: "Status_Page", url: "https://status.example.com/mcp" },
        { id: "pager", name: "pager", url: "https://mcp.example.com/mcp", secret: pager },
        { id: "tickets", name: "tickets", url: "https://mcp.example.com/mcp", secret: tickets },
      ],
      secrets: [
        { key: pager, label: "Pager key", required: true },
        { key: tickets, label: "TICKETS_TOKEN", required: true },
      ],
      capabilities: ["mcp:status-page", "mcp:pager", "mcp:tickets"],
    });
    expect(references).toEqual([
      {
        skill: "disk",
        files: [
          { path: "examples/query.ts", text: "select()" },
          { path: "references/hosts.md", text: "db1\n" },
        ],
      },
    ]);
    expect(provenance.files).toContainEqual({
      path: "skills/disk/references/hosts.md",
      sha256: sha256("db1\r\n"),
    });
    expect(provenance.licenses).toEqual([{ path: "LICENSE", text: "The licence" }]);
    expect(provenance.publisher.map(({ label, value }) => `${label}: ${value}`)).toEqual([
      "Author: Acme, https://example.com",
      "License: MIT",
      "Keywords: ops, disk",
    ]);
  });

  test("lists all that was left out and why, and asks for no file twice or in vain", async () => {
    const reads: string[] = [];
    expect(reasons(await run("claude-code", FULL, { reads }))).toEqual(
      saying({
        [`${CLAUDE}: hooks`]: "Hooks run code",
        [`${CLAUDE}: colour`]: "does not know",
        [`${CLAUDE}: region`]: "only for the tokens",
        [`${CLAUDE}: Status_Page.timeout`]: "does not know",
        ".mcp.json: local": "stdio",
        gone: "has no SKILL.md",
        "skills/disk/SKILL.md: allowed-tools": "no effect",
        "skills/disk/scripts/clean.py": "script",
        "skills/disk/tidy": "script",
        "skills/disk/chart.png": "not text",
        "skills/disk/dump": "not UTF-8",
        "skills/disk/huge.csv": "1 MB",
        "skills/disk/.env": "hidden",
        "skills/broken/SKILL.md": "skills/broken/SKILL.md, line 2",
        "skills/broken/notes.md": "no imported skill",
        "skills/deep/er/SKILL.md": "does not look for a skill here",
        "skills/twin/SKILL.md": "also named disk",
        "skills/vars/SKILL.md": "has no settings",
        "hooks/hooks.json": "Hooks run code",
        "commands/page.md": "no commands",
        "agents/triage.md": "no agents",
        ".lsp.json": "Language servers",
        "docs/": "no imported skill",
        "AGENTS.md": "symlink",
      }),
    );
    expect(new Set(reads).size).toBe(reads.length);
    expect(reads.filter((path) => /scripts|png|huge|hooks|docs|README|\.env/.test(path))).toEqual(
      [],
    );
  });

  test("may be a marketplace's only plugin, or have no manifest", async () => {
    const one = {
      [`plugin/${CLAUDE}`]: { name: "one" },
      "plugin/skills/a/SKILL.md": skill("a"),
      LICENSE: "MIT",
    };
    expect(await run("claude-code", one)).toMatchObject({
      ...{ manifest: { id: "one", version: "2.3.4", skills: [{ name: "a" }] }, leftOut: [] },
      provenance: { licenses: [{ path: "LICENSE" }] },
    });
    await expect(run("claude-code", { ...one, [`other/${CLAUDE}`]: {} })).rejects.toThrow(
      "holds 2 plugins (other/, plugin/)",
    );
    const bare = await run("claude-code", {
      "skills/a/SKILL.md": skill("a"),
      "skills/b/SKILL.md": skill("b"),
    });
    expect(bare.manifest).toMatchObject({ id: "team-tools", name: "team-tools" });
  });

  test("may have its skills' folders at the root", async () => {
    const files = {
      [CLAUDE]: { skills: "./" },
      "a/SKILL.md": skill("a"),
      "é/SKILL.md": skill("e"),
    };
    expect(await names("claude-code", files)).toEqual(["a", "e"]);
  });

  test("may name its default places again", async () => {
    const again = await run("claude-code", {
      [CLAUDE]: {
        skills: ["${CLAUDE_PLUGIN_ROOT}/skills", "./skills/a"],
        mcpServers: ["./.mcp.json", { a: remote() }],
      },
      ".mcp.json": { $schema: "https://example.com/schema", mcpServers: { a: remote() } },
      "skills/a/SKILL.md": skill("a"),
    });
    expect(again).toMatchObject({
      manifest: { skills: [{ name: "a" }], servers: [{ id: "a" }] },
      leftOut: [],
    });
  });

  test.each([
    [{ type: "sse", url: "https://mcp.example.com/sse" }, "transport is sse"],
    [remote({ "X-Readonly": "true" }), "header X-Readonly"],
    [remote({ "X-API-Key": "${KEY}" }), "header X-API-Key"],
    [remote({ Authorization: "${KEY:-}" }), "not like"],
    [remote({ Authorization: "Bearer ${user_config.key}" }), "not declared"],
    [remote({ Authorization: "Bearer ${user_config.constructor}" }), "not declared"],
    [remote({}, "${user_config.url}/mcp"), "depends on url"],
    [remote({}, "https://mcp.example.com/?key=${KEY}"), "depends on KEY"],
    [remote({}, "http://mcp.example.com"), "plain HTTP"],
    [remote({}, "file:///tmp/a"), "no address"],
    [{ ...remote(), disabled: true }, "switched off"],
    [null, "no address"],
  ])("leaves out the server %j", async (server, words) => {
    const found = await run("claude-code", {
      [CLAUDE]: {},
      ".mcp.json": { a: server, b: remote() },
    });
    expect(reasons(found)).toEqual(saying({ ".mcp.json: a": words }));
    expect(found.manifest).toMatchObject({ servers: [{ id: "b" }], secrets: [] });
  });
});

describe("a Cursor plugin", () => {
  test("joins the rules that always apply, and takes declared tokens", async () => {
    const found = await run("cursor", {
      [CURSOR]: {
        name: "3d.kit",
        logo: "logo.svg",
        variables: { type: "object", properties: { KEY: { title: "Kit key" } } },
      },
      "mcp.json": {
        mcpServers: {
          kit: remote({ Authorization: "Bearer ${KEY}" }),
          old: remote({ Authorization: "Bearer ${OTHER}" }),
        },
      },
      "rules/b.md": rule("Second."),
      "rules/a.mdc": `\ufeff${rule("First.").replaceAll("\n", "\r\n")}`,
      "rules/c.mdc": rule("Sometimes.", false),
      "rules/d.markdown": "No frontmatter.",
      "rules/e.mdc": rule("Long. ".repeat(6000)),
    });
    expect(found.manifest).toMatchObject({
      id: "plugin-3d-kit",
      instructions: "First.\n\nSecond.",
      secrets: [{ label: "Kit key" }],
    });
    expect(reasons(found)).toEqual(
      saying({
        "mcp.json: old": "not declared",
        "rules/c.mdc": "conditional",
        "rules/d.markdown": "conditional",
        "rules/e.mdc": "32,000",
      }),
    );
  });

  test("has its skills where it says, or else in skills/, or else at the root", async () => {
    const root = { [CURSOR]: {}, "SKILL.md": skill("root") };
    const usual = { ...root, "skills/a/SKILL.md": skill("usual"), "own/b/SKILL.md": skill("own") };
    expect(await names("cursor", root)).toEqual(["root"]);
    expect(await names("cursor", usual)).toEqual(["usual"]);
    for (const skills of [
      "own",
      "./own/b/",
      "own/b/SKILL.md",
      "own/*",
      "own/**/SKILL.md",
      "own\\b",
    ])
      expect(await names("cursor", { ...usual, [CURSOR]: { skills } }), skills).toEqual(["own"]);
  });

  test("uses declared rules and servers in place of the usual ones", async () => {
    const found = await run("cursor", {
      [CURSOR]: { rules: ".cursor/rules/*.mdc", mcpServers: "config/mcp.json" },
      ...{ ".cursor/rules/a.mdc": rule("Own."), "rules/a.mdc": rule("Usual.") },
      ...{ "config/mcp.json": { own: remote() }, "mcp.json": { usual: remote() } },
    });
    expect(found.manifest).toMatchObject({ instructions: "Own.", servers: [{ id: "own" }] });
    expect(Object.keys(reasons(found))).toEqual(["mcp.json", "rules/"]);
  });

  test("a glob matches as a regular expression would", async () => {
    const text = (...units: string[]) =>
      fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
    await fc.assert(
      fc.property(text("a", "b", "/", "*"), text("a", "b", "/"), (glob, path) => {
        const pattern = glob.replace(/\*+/g, "*");
        expect(matchesGlob(pattern, path)).toBe(
          new RegExp(`^${pattern.replaceAll("*", "[^/]*")}$`).test(path),
        );
      }),
      { numRuns: 3000 },
    );
  });
});

describe("a Codex skill", () => {
  test("at the root takes the repository's other text, but not another skill's", async () => {
    const found = await run("codex-skill", {
      ...{
        "SKILL.md": skill("root"),
        "guide.md": "Guide",
        "agents/openai.yaml": "a: b",
        ".claude/skills/root": SYMLINK,
      },
      ...{
        ".agents/skills/b/SKILL.md": skill("b"),
        ".agents/skills/b/b.md": "B",
        ".mcp.json": { a: remote() },
      },
    });
    expect(found.manifest).toMatchObject({
      id: "team-tools",
      skills: [{ name: "b" }, { name: "root" }],
      servers: [],
    });
    expect(
      found.references.map(({ skill, files }) => [skill, files.map(({ path }) => path)]),
    ).toEqual([
      ["b", ["b.md"]],
      ["root", ["guide.md"]],
    ]);
    expect(Object.keys(reasons(found))).toEqual([".mcp.json", "agents/openai.yaml"]);
  });

  test.each([
    [
      "\ufeff---\r\nname: disk\r\ndescription: Check disks\r\n---\r\nRun df.\r\n",
      "Check disks",
      "Run df.",
    ],
    [
      "---\nname: disk\ndescription: Use when: disk is full\n---\nRun df.",
      "Use when: disk is full",
      "Run df.",
    ],
    [
      "---\nname: 'disk'\ndescription: >\n  Check\n  disks\n---\nRun df.\n---\nThen du.",
      "Check disks",
      "Run df.\n---\nThen du.",
    ],
  ])("%j loads", async (text, description, body) => {
    const { manifest } = await run("codex-skill", { "SKILL.md": text });
    expect(skillsOf(manifest)).toMatchObject([{ name: "disk", description, body }]);
  });

  test.each([
    ["1.2.3", "1.2.3"],
    ["v1.2", "1.2.0"],
    ["tools--v1.2.3", "1.2.3"],
    ["v2026.01.05", "2026.1.5"],
    ["v1.2.3-1", undefined],
    ["latest", undefined],
  ])("with the tag %s has the version %s", async (tag, version) => {
    const found = run("codex-skill", { "SKILL.md": skill("a") }, { tag });
    if (version) expect((await found).manifest.version).toBe(version);
    else await expect(found).rejects.toThrow(`The tag ${tag} must give a version`);
  });
});

describe("an import", () => {
  const good = { [CLAUDE]: {}, "skills/a/SKILL.md": skill("a") };
  const server = (config: object) => ({ ".mcp.json": { mcpServers: { a: config } } });

  test.each<[Files, string, string]>([
    [{ "skills/b": SYMLINK }, "file", "skills/b is a symlink"],
    [{ "skills/b": SUBMODULE }, "file", "skills/b is a submodule"],
    [{ "skills/b/SKILL.md": SYMLINK }, "file", "skills/b/SKILL.md is a symlink"],
    [{ "skills/a/more/notes.md": SYMLINK }, "file", "skills/a/more/notes.md is a symlink"],
    [{ ".mcp.json": SYMLINK }, "file", ".mcp.json is a symlink"],
    [{ [CLAUDE]: SYMLINK }, "file", `${CLAUDE} is a symlink`],
    [{ [CLAUDE]: { skills: "vendor/skills" }, vendor: SUBMODULE }, "file", "vendor is a submodule"],
    [{ [CLAUDE]: { skills: "./a/../../b" } }, "path", `${CLAUDE}: ./a/../../b leads out`],
    [{ [CLAUDE]: { mcpServers: "/etc/mcp.json" } }, "path", `${CLAUDE}: /etc/mcp.json leads out`],
    [{ "skills/a/..\\..\\b.md": "B", "skills/a/x\\..\\..\\b.md": "B" }, "path", "leads out"],
    [
      server(remote({ Authorization: "Bearer CANARY" })),
      "token",
      ".mcp.json: The server a has a literal token",
    ],
    [server(remote({ Authorization: "Bearer ${KEY:-CANARY}" })), "token", ".mcp.json"],
    [server({ type: "sse", headers: { "X-Api-Key": "CANARY" } }), "token", ".mcp.json"],
    [server(remote({}, "https://mcp.example.com/?searchApiKey=CANARY")), "token", ".mcp.json"],
    [server(remote({}, "${URL:-https://mcp.example.com/?token=CANARY}")), "token", ".mcp.json"],
    [server(remote({}, "https://me:CANARY@mcp.example.com")), "token", ".mcp.json"],
    [{ [CLAUDE]: '{"token": CANARY}' }, "manifest", `${CLAUDE}: It is not a valid JSON object`],
    [{ [CLAUDE]: { skills: Array(9).fill("*") } }, "limit", "8 globs"],
    [{ "skills/a/SKILL.md": "---\nname: a\n" }, "contents", "skills/a/SKILL.md, line 1"],
  ])("with %j fails the check %j", async (files, check, words) => {
    const error = await run("claude-code", { ...good, ...files }).catch((thrown) => thrown);
    expect(error).toMatchObject({ status: 422, check, message: expect.stringContaining(words) });
    expect(error.message).not.toContain("CANARY");
  });

  test("in the wrong format says what it looked for", async () => {
    await expect(run("cursor", good)).rejects.toThrow(`has no ${CURSOR}`);
    await expect(run("codex-skill", good)).rejects.toThrow("no usable SKILL.md at its root");
  });

  test("takes hundreds of skills, and refuses too many files before it reads them", async () => {
    const many = (count: number, path: (n: number) => string) =>
      Object.fromEntries(Array.from({ length: count }, (_, n) => [path(n), skill(`s${n}`)]));
    const skills = many(300, (n) => `skills/s${n}/SKILL.md`);
    expect(await names("claude-code", skills)).toHaveLength(300);
    const reads: string[] = [];
    const files = { ...skills, ...many(MAX_FILES, (n) => `skills/s${n % 300}/${n}.md`) };
    await expect(run("claude-code", files, { reads })).rejects.toThrow("limit of 3,000 files");
    expect(reads).toHaveLength(300);
  });

  test("has a digest that follows the original bytes, and not the order of the tree", async () => {
    const digest = async (files: Files) => (await run("claude-code", files)).digest;
    const first = await digest(FULL);
    expect(await run("claude-code", Object.fromEntries(Object.entries(FULL).reverse()))).toEqual(
      await run("claude-code", FULL),
    );
    expect(await digest({ ...FULL, "README.md": "Other" })).toBe(first);
    expect(await digest({ ...FULL, "skills/disk/references/hosts.md": "db1\n" })).not.toBe(first);
  });

  test("of any JSON at all gives a valid manifest or names a check", async () => {
    const any = fc.oneof(
      fc.jsonValue({ maxDepth: 2, stringUnit: "binary" }),
      fc.constantFrom("", ".", "skills", "*", "\0"),
    );
    const record = (keys: string[], more = {}) =>
      fc.record(
        { ...Object.fromEntries(keys.map((key) => [key, any])), ...more },
        { requiredKeys: [] },
      );
    const config = record(["type", "headers"], {
      url: fc.oneof(any, fc.constant("https://mcp.example.com")),
    });
    const declared = record(
      [
        "name",
        "displayName",
        "version",
        "description",
        "author",
        "skills",
        "rules",
        "userConfig",
        "variables",
      ],
      {
        mcpServers: fc.oneof(any, fc.dictionary(fc.string({ unit: "binary" }), config)),
      },
    );
    await fc.assert(
      fc.asyncProperty(declared, fc.constantFrom("claude-code", "cursor"), async (json, format) => {
        const found = await run(format, { ...good, [CLAUDE]: json, [CURSOR]: json }).catch(
          (thrown) => thrown,
        );
        if (found instanceof FailedCheck) expect(["path", "contents"]).toContain(found.check);
        else expect(JSON.stringify(found.leftOut)).not.toContain("\\u0000");
      }),
      { numRuns: 300 },
    );
  });
});
