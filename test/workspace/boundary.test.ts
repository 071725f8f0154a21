import "./trees.ts";
import { generateKeyPairSync } from "node:crypto";
import { chmodSync, existsSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { LOGINS_FILE, saveLaptop } from "../../cli/logins.ts";
import { answer } from "../../cli/workspace/answer.ts";
import { Boundary, namesIn, readBytes, readEntries } from "../../cli/workspace/boundary.ts";
import { dataFolder } from "../../cli/workspace/places.ts";
import { searchFiles } from "../../cli/workspace/search.ts";
import { isSecretPath } from "../../cli/workspace/secrets.ts";
import { openWorkspace } from "../../cli/workspace/workspace.ts";
import { maskWith } from "../../core/masking.ts";
import { withoutCredentials } from "../../core/projects.ts";
import { maskPiece, PAGE_BYTES, WorkspaceAnswer } from "../../core/workspace.ts";
import { BASE, commitIn, git, newTree, plant } from "./trees.ts";

async function ask(root: string, request: object) {
  const given = WorkspaceAnswer.parse(await answer({ root, machine: "m" }, request));
  return { ...given, text: given.pieces.map(({ text }) => text).join("") };
}
const read = (root: string, path: string, more = {}) =>
  ask(root, { tool: "read_file", path, bytes: PAGE_BYTES, ...more });
const list = (root: string, path?: string, offset?: number) =>
  ask(root, { tool: "list_directory", path, offset });
const search = (root: string, query: string, path?: string) =>
  ask(root, { tool: "search_files", query, path });
const prepare = (root: string, path = ".") => ask(root, { tool: "prepare_project", path });

const KEY = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });

describe("the boundary", () => {
  const root = newTree({
    "src/a.txt": "inside",
    "../outside/x.txt": "FORBIDDEN",
    "../app-twin/x.txt": "FORBIDDEN",
    ".env": "FORBIDDEN",
    ".env.example": "NAME=",
    "notes.txt": { link: ".env" },
    same: { link: "src" },
    out: { link: "../outside" },
    twin: { link: "../app-twin" },
    loop: { link: "loop" },
    pipe: { pipe: true },
    deploy: `A note\n${KEY}`,
    "account.json": JSON.stringify({ private_key: KEY }),
    "parser.ts": 'const HEADER = "-----BEGIN PRIVATE KEY-----";',
  });

  test.each([
    [join(root, "src/a.txt"), "Absolute"],
    ["C:\\Users\\a", "Absolute"],
    ["c:a", "Absolute"],
    ["\\\\host\\share\\a", "Absolute"],
    ["../outside/x.txt", '".."'],
    ["src\\..\\src\\a.txt", '".."'],
    ["src/a.txt\0.md", "NUL"],
    ["out/x.txt", "leads outside"],
    ["out/missing", "leads outside"],
    ["twin/x.txt", "leads outside"],
    ["loop", "cannot be followed"],
    [".ENV", "secrets"],
    ["notes.txt", "secrets"],
    [".git/config", "secrets"],
    ["deploy", "private key"],
    ["account.json", "private key"],
    ["pipe", "a pipe"],
    ["src", "a folder"],
    ["missing", "no such file"],
  ])("refuses %j, and says why", async (path, reason) => {
    expect(await read(root, path)).toMatchObject({
      status: "failed",
      text: expect.stringContaining(reason),
    });
  });

  test("lets through links that stay inside, templates, and code that only mentions a key", async () => {
    for (const path of ["src/a.txt", "./src//a.txt", "src\\a.txt", "same/a.txt"])
      expect((await read(root, path)).text).toBe("inside");
    expect((await read(root, ".env.example")).text).toBe("NAME=");
    expect((await read(root, "parser.ts")).status).toBe("succeeded");
  });

  test("lets no offset or search reach into a key", async () => {
    expect((await read(root, "deploy", { offset: 40 })).text).toContain("private key");
    const [hit, miss] = [await search(root, KEY.slice(30, 50)), await search(root, "no such text")];
    expect(hit.text).toBe(miss.text);
    expect(hit.text).toContain("Left out 2 paths");
  });

  test("refuses Windows's devices and streams there, and nowhere else", () => {
    for (const path of ["NUL", "a/con.txt", "COM1", "a.txt:x", ".env::$DATA", ".env.", ".env "]) {
      expect(() => namesIn(path, "win32")).toThrow(/device|streams/);
      expect(namesIn(path, "linux").join("/")).toBe(path);
    }
    expect(namesIn("src\\console.ts", "win32")).toEqual(["src", "console.ts"]);
  });

  test("knows secret files from their look-alikes", () => {
    const secret = `.env a/.Env.Local .env.production.local .env~ prod.env .envrc id_rsa id_ed25519_work
      tls/Server.KEY a.pem .git/config a/.GIT/modules/b/config bare.git/config .git-credentials .npmrc
      _netrc .aws/credentials .docker/config.json credentials.json secrets.prod.yaml terraform.tfstate
      .env2 #.env# .envrc.local .dev.vars.production .envs/.production/.django .npmrc.bak .netrc~
      master.key.bak secrets.yaml.bak terraform.tfstate.1700000000.backup .git.bak/config .bare/config
      gh/hosts.yml gcloud/credentials.db
      .secrets secrets/db_password kubeconfig kubeconfig.yaml prod.kubeconfig credentials-old.json`;
    const copies = [
      ".env copy",
      ".env - Copy",
      ".env (1)",
      "secrets copy 2.yaml",
      "Copy of .npmrc",
    ];
    const plain = `.env.example .env.local.sample env.ts src/env/a.ts vite.env.d.ts id_rsa.pub keys.ts
      .gitignore .github/config .docker/Dockerfile src/secrets.ts secrets.example.yaml credentials.py
      secrets/index.ts pkg/kubeconfig/load.go kubeconfig.go .envrc.example environment.yml a.ts.bak`;
    expect([...secret.split(/\s+/), ...copies].filter((path) => !isSecretPath(path, true))).toEqual(
      [],
    );
    expect(plain.split(/\s+/).filter((path) => isSecretPath(path, true))).toEqual([]);
  });

  test("keeps Rove's own folders out of a workspace that contains them", async () => {
    const own = ["config/rove/logins.json", "data/rove/secret", "rove-data/secret"];
    const home = plant(join(BASE, "home"), Object.fromEntries(own.map((path) => [path, "TOKEN"])));
    for (const path of own) expect((await read(home, path)).text).toContain("secrets");
    expect((await search(home, "TOKEN")).text).toBe("[No file holds that text.]");
  });

  test("keeps out the data folder of the first run, and a named one that starts with ~", async () => {
    const home = plant(join(BASE, "home"), { "saved/secret.bin": "TOKEN", "named/a": "TOKEN" });
    const { ROVE_DATA_DIR, HOME } = process.env;
    onTestFinished(() => void vi.stubEnv("ROVE_DATA_DIR", ROVE_DATA_DIR).stubEnv("HOME", HOME));
    rmSync(LOGINS_FILE, { force: true });
    await saveLaptop(join(home, "saved"));
    vi.stubEnv("HOME", home).stubEnv("ROVE_DATA_DIR", "");
    expect(await dataFolder()).toBe(join(home, "saved"));
    vi.stubEnv("ROVE_DATA_DIR", "~/named");
    for (const path of ["saved/secret.bin", "named/a"])
      expect((await read(home, path)).text).toContain("secrets");
  });

  test("reads nothing inside a store of credentials, and only source code in secrets/", async () => {
    for (const folder of [".aws/sso/cache", ".config/gh"])
      expect((await read(newTree({ a: "TOKEN" }, folder), "a")).text).toContain("secrets");
    const tree = newTree({ "secrets/db/password": "word", "secrets/db/index.ts": "word" });
    expect((await read(tree, "secrets/db/password")).status).toBe("failed");
    expect((await read(tree, "secrets/db/index.ts")).text).toBe("word");
    expect((await search(tree, "word")).text).toBe("secrets/db/index.ts:1: word\n");
  });

  test("does nothing for a request that is not one of its four", async () => {
    for (const request of [
      { tool: "run_command", command: "ls" },
      { tool: "read_file", path: "src/a.txt", bytes: PAGE_BYTES + 1 },
      { tool: "read_file", path: "x.txt", bytes: 100, root: "../outside" },
    ])
      expect((await ask(root, request)).text).toContain("does not know this request");
  });

  test("notices what is swapped in between the check and the opening", async () => {
    const tree = newTree({ "d/x": "in", f: "in", g: "in", "../outside/x": "FORBIDDEN" });
    const boundary = await Boundary.around(tree);
    const [folder, inFolder, linked, piped] = await Promise.all(
      ["d", "d/x", "f", "g"].map((path) => boundary.find(path)),
    );
    // The same file, and so the same inode, but now outside.
    renameSync(join(tree, "d"), join(tree, "../moved"));
    for (const name of ["f", "g"]) rmSync(join(tree, name));
    plant(tree, { d: { link: "../moved" }, f: { link: "../outside/x" }, g: { pipe: true } });
    await expect(readEntries(folder)).rejects.toThrow(/ELOOP|changed/);
    await expect(readBytes(inFolder, 0, 99)).rejects.toThrow("changed");
    await expect(readBytes(linked, 0, 99)).rejects.toThrow("ELOOP");
    await expect(readBytes(piped, 0, 99)).rejects.toThrow("changed");
  });

  test("gives up nothing outside or secret, whatever the links and the path", async () => {
    const names = ["d", "f", "l0", "l1", "l2", ".env", ".git", "config", "out", "app"];
    const walk = (...more: string[]) =>
      fc.array(fc.constantFrom(...names, ".", "..", ...more), { minLength: 1, maxLength: 3 });
    const aimed = fc.constantFrom(
      "..",
      "../out",
      "../out/f",
      "../../out",
      ".env",
      ".git",
      "d",
      "f",
    );
    const target = fc.tuple(
      fc.oneof(
        aimed,
        walk().map((parts) => parts.join("/")),
      ),
      fc.boolean(),
    );
    const links = ["l0", "l1", "d/l2"];
    const written = fc
      .tuple(
        fc.constantFrom("", "/", "ROOT/", "l0/", "l1/", "d/l2/"),
        walk("", ".ENV"),
        fc.constantFrom("/", "\\"),
      )
      .map(([start, parts, slash]) => start + parts.join(slash));
    const direct = links.flatMap((link) => [link, `${link}/f`, `${link}/config`, `${link}/out/f`]);
    const outcomes = new Set<string>();
    await fc.assert(
      fc.asyncProperty(
        fc.tuple(target, target, target),
        fc.array(written, { minLength: 6 }),
        async (targets, paths) => {
          const tree = newTree(
            {
              ...{
                f: "text",
                "d/f": "text",
                ".env": "text FORBIDDEN",
                ".git/config": "text FORBIDDEN",
              },
              ...{ "../f": "text FORBIDDEN", "../out/f": "text FORBIDDEN", "../out/FORBIDDEN": "" },
            },
            "a/b/c/app",
          );
          for (const [index, [to, isAbsolute]] of targets.entries())
            symlinkSync(isAbsolute ? join(tree, to) : to, join(tree, links[index]));
          for (const path of [".", ...direct, ...paths].map((each) => each.replace("ROOT", tree))) {
            const answers = await Promise.all([
              read(tree, path),
              list(tree, path),
              search(tree, "text", path),
            ]);
            expect(JSON.stringify(answers)).not.toMatch(/FORBIDDEN|rove-trees/);
            outcomes.add(
              /outside the|secrets|Absolute|^text$/.exec(answers[0].text)?.[0] ?? "other",
            );
          }
        },
      ),
      { numRuns: 60 },
    );
    expect(outcomes).toEqual(new Set(["outside the", "secrets", "Absolute", "text", "other"]));
  });
});

describe("reading", () => {
  test("pages add up to the file, and split no character", async () => {
    const root = newTree();
    const text = fc.string({
      unit: fc.constantFrom("a", "é", "漢", "😀", "\n"),
      minLength: 1,
      maxLength: 400,
      size: "max",
    });
    await fc.assert(
      fc.asyncProperty(text, fc.integer({ min: 100, max: 130 }), async (content, bytes) => {
        writeFileSync(join(root, "f"), content);
        let joined = "";
        for (let offset = 0; !Number.isNaN(offset); ) {
          const page = await read(root, "f", { offset, bytes });
          expect(Buffer.byteLength(page.pieces[0].text)).toBeLessThanOrEqual(bytes);
          joined += page.pieces[0].text;
          offset = Number(/offset (\d+)/.exec(page.text)?.[1]);
        }
        expect(joined).toBe(content);
      }),
      { numRuns: 50 },
    );
  });

  test("no page or match gives away part of a known secret", async () => {
    const secret = "QWERTYUIOP0123456789";
    const root = newTree({ f: `${"a".repeat(150)}${secret}${"b".repeat(110)}needle` });
    const masked = ({ pieces }) => pieces.map((each) => maskPiece(each, maskWith([secret])));
    expect(masked(await read(root, "f", { offset: 60, bytes: 100 }))[0]).toBe(
      `${"a".repeat(90)}[secret]`,
    );
    expect(masked(await read(root, "f", { offset: 155, bytes: 100 }))[0]).toBe(
      `[secret]${"b".repeat(85)}`,
    );
    expect(masked(await search(root, "needle")).join("")).toBe(
      `f:1: …[secret]${"b".repeat(110)}needle\n`,
    );
  });

  test("a file saved on Windows reads like a clean one, and what is not UTF-8 is refused", async () => {
    const root = newTree({
      windows: "\ufeffa\r\nb\r\n",
      latin: Buffer.from("café au lait", "latin1"),
      wide: Buffer.from("ab", "utf16le"),
      empty: "",
    });
    expect((await read(root, "windows")).text).toBe("a\nb\n");
    expect((await search(root, "B", "windows")).text).toBe("windows:2: b\n");
    for (const path of ["latin", "wide"])
      expect((await read(root, path)).text).toContain("not UTF-8");
    expect((await read(root, "empty")).text).toBe("[The file is empty.]");
    expect((await read(root, "windows", { offset: 99 })).text).toContain("past the end");
  });

  test("a listing is one level, and a long one comes in pages", async () => {
    const names = Array.from({ length: 100 }, (_, index) => `${100 + index}${"x".repeat(200)}`);
    const root = newTree({
      ...Object.fromEntries(names.map((name) => [`many/${name}`, ""])),
      ...{ ".env": "", "a\nb": "", link: { link: "many" }, pipe: { pipe: true } },
    });
    expect((await list(root)).text).toBe(
      '.env (may hold secrets; cannot be read)\n"a\\nb"\nlink (symlink)\nmany/\npipe (not a regular file)',
    );
    const first = (await list(root, "many")).text.split("\n");
    const rest = await list(root, "many", Number(/offset (\d+)/.exec(first.pop())[1]));
    expect([...first, ...rest.text.split("\n")]).toEqual(names);
  });

  test("a search is literal and bounded, and skips binaries and dependencies", async () => {
    const root = newTree({
      "src/a.ts": "one\nCall(a.*)\ncall(ab)",
      "node_modules/x/i.js": "call(a.*)",
      ".git/packed-refs": "call(a.*)",
      image: Buffer.from("\0call(a.*)"),
      pipe: { pipe: true },
      log: "again\n".repeat(5000),
    });
    expect((await search(root, "call(a.*)")).text).toBe("src/a.ts:2: Call(a.*)\n");
    expect((await search(root, "call", "node_modules")).text).toContain("node_modules/x/i.js:1:");
    expect((await search(root, "again")).text).toMatch(/log:200: again\n\[There are more matches/);
    const late = await searchFiles(
      await Boundary.around(root),
      { query: "call" },
      AbortSignal.abort(),
    );
    expect(late).toEqual([{ text: expect.stringContaining("Time ran out") }]);
  });
});

describe("a folder's instructions", () => {
  const open = (tree) => openWorkspace(newTree(tree));

  test("are its ROVEN.md, or else its AGENTS.md, however they were saved", async () => {
    const both = await open({ "Roven.MD": "\ufeffBe\r\nbrief\rnow.\r\n\r\n", "AGENTS.md": "No" });
    expect(both.instructions).toEqual({ file: "Roven.MD", text: "Be\nbrief\nnow." });
    const linked = await open({ "agents.md": { link: "CLAUDE.md" }, "CLAUDE.md": "Yes" });
    expect(linked.instructions.text).toBe("Yes");
    expect((await open({})).instructions).toBeUndefined();
  });

  test("pass the boundary and its limit, and the person is told what did not", async () => {
    const { instructions, notices } = await open({
      ...{ "ROVEN.md": { link: "../x" }, "../x": "FORBIDDEN" },
      "AGENTS.md": "a".repeat(60_000),
    });
    expect(instructions).toEqual({ file: "AGENTS.md", text: "a".repeat(PAGE_BYTES) });
    expect(notices).toEqual([
      expect.stringMatching(/^ROVEN.md is not followed.*outside/),
      "Only the first 50 KiB of AGENTS.md are followed.",
    ]);
  });
});

describe("preparing a project", () => {
  test("takes only the root, and runs nothing that the repository brings", async () => {
    const root = newTree({ "src/a": "" });
    const commit = commitIn(root, "https://me:hunter2@example.com/acme/app.git");
    const ran = join(dirname(root), "ran");
    const program = join(plant(root, { "bin/git": `#!/bin/sh\n: > ${ran}\n` }), "bin/git");
    chmodSync(program, 0o755);
    for (const key of ["core.fsmonitor", "core.pager", "pager.config", "core.sshCommand"])
      git(root, "config", key, program);
    const { PATH } = process.env;
    onTestFinished(() => void vi.stubEnv("PATH", PATH));
    vi.stubEnv("PATH", [dirname(program), "bin", PATH].join(delimiter));

    for (const path of ["src", "..", "src/..", dirname(root)])
      expect(await prepare(root, path)).toMatchObject({
        status: "failed",
        text: expect.stringContaining("trusted root"),
      });
    const remote = "https://example.com/acme/app.git";
    for (const path of [".", root])
      expect((await prepare(root, path)).project).toEqual({
        name: "app",
        machine: "m",
        path: root,
        remote,
        commit,
      });
    expect(existsSync(ran)).toBe(false);
  });

  test("reports a worktree's repository, and never a parent's", async () => {
    const root = newTree({ "plain/a": "", "hollow/.git/a": "" });
    const commit = commitIn(root, "git@example.com:acme/app.git");
    git(root, "worktree", "add", "../second");
    expect((await prepare(join(root, "../second"))).project).toMatchObject({
      commit,
      remote: "git@example.com:acme/app.git",
    });
    for (const name of ["plain", "hollow"])
      expect((await prepare(join(root, name))).project).toMatchObject({
        name,
        remote: null,
        commit: null,
      });
  });

  test.each([
    ["https://TOKEN@example.com:8443/a.git?private_token=T#T", "https://example.com:8443/a.git"],
    ["https://me@corp.example:p@ss@example.com/a", "https://example.com/a"],
    ["ssh://git:pass@[::1]:22/a.git", "ssh://[::1]:22/a.git"],
    ["me:pass@example.com:a/b.git", "example.com:a/b.git"],
    ["hg::https://me:pass@example.com/a", "https://example.com/a"],
    ["file:///srv/a.git", "file:///srv/a.git"],
    ["C:\\repos\\a", "C:\\repos\\a"],
    ["../a.git", "../a.git"],
    ["ext::sshpass -p pass ssh host", null],
    ["me:pa?/ss@example.com:a.git", null],
    ["https://me:pa/ss@example.com/a", null],
  ])("the remote %s is kept as %s", (remote, kept) => {
    expect(withoutCredentials(remote)).toBe(kept);
  });

  test("no part of a password survives in a remote, whatever is in it", async () => {
    const password = fc.string({ unit: fc.constantFrom("Z", "7", ..."@:/?#%+ "), minLength: 1 });
    const start = fc.constantFrom("https://", "ssh://", "git+https://", "hg::http://", "");
    await fc.assert(
      fc.property(start, password, (scheme, secret) => {
        const remote = `${scheme}me:${secret}@example.com${scheme ? "/" : ":"}a.git`;
        expect(withoutCredentials(remote) ?? "").not.toMatch(/[Z7]/);
      }),
      { numRuns: 3000 },
    );
  });
});
