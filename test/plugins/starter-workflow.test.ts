/** The release workflow's script, run in a real git repository against a stand-in for `gh`. */
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { RELEASE_WORKFLOW } from "../../cli/commands/plugin-init-workflow.ts";

const workflow = parse(RELEASE_WORKFLOW);
const script = workflow.jobs.release.steps[1].run;

/** Takes only the calls that it knows. A release is a folder, and FAIL_AFTER loses one call's reply. */
const GH = `#!/usr/bin/env bash
set -eu
release="$RELEASES/$3"
case "$*" in
  "api repos/acme/skills/git/refs --silent -f ref="*" -f sha="*) git update-ref "\${5#ref=}" "\${7#sha=}" "" ;;
  "release view $3 --json isDraft,assets")
    [ -d "$release" ]
    echo "{\\"isDraft\\": $(cat "$release/draft"), \\"assets\\": [$(cat "$release/listed")]}" ;;
  "release create $3 --verify-tag --draft --title "*)
    git show-ref --quiet --verify "refs/tags/$3"
    mkdir "$release"; printf true > "$release/draft"; : > "$release/listed" ;;
  "release upload $3 "*" --clobber")
    cp "$4" "$release"; echo "{\\"name\\": \\"\${4##*/}\\", \\"id\\": $$}" > "$release/listed" ;;
  "release download $3 --pattern "*" --output "*" --clobber") cp "$release/$5" "$7" ;;
  "release edit $3 --draft=false --prerelease=false") printf false > "$release/draft" ;;
  *) echo "Unknown call: $*" >&2; exit 2 ;;
esac
[ "$2" != "$FAIL_AFTER" ]
`;

function createRepository() {
  const home = mkdtempSync(join(tmpdir(), "rove-release-"));
  onTestFinished(() => rmSync(home, { recursive: true, force: true }));
  const [cwd, releases] = [join(home, "repository"), join(home, "releases")];
  for (const folder of [cwd, releases]) mkdirSync(folder);
  writeFileSync(join(home, "gh"), GH, { mode: 0o755 });
  const env = { PATH: `${home}:${process.env.PATH}`, HOME: home, RELEASES: releases };
  const git = (...args) => execFileSync("git", args, { cwd, env, encoding: "utf8" }).trim();
  git("init", "--quiet", "--initial-branch=trunk");
  git("config", "user.name", "Test");
  git("config", "user.email", "test@example.com");
  let head = "0".repeat(40);

  return {
    git,
    cwd,
    file: (tag, name) => join(releases, tag, name),
    read: (tag, name) => readFileSync(join(releases, tag, name), "utf8"),
    /** Commits a manifest. The result runs the workflow for that push. */
    push(text) {
      writeFileSync(join(cwd, "rove-plugin.json"), text);
      git("add", ".");
      git("commit", "--quiet", "--message=Change");
      const [BEFORE, GITHUB_SHA] = [head, git("rev-parse", "HEAD")];
      head = GITHUB_SHA;
      const given = {
        BEFORE,
        GITHUB_SHA,
        GITHUB_REF: "refs/heads/trunk",
        DEFAULT_BRANCH: "trunk",
        GH_REPO: "acme/skills",
        RUNNER_TEMP: home,
        FAIL_AFTER: "",
      };
      const run = (more = {}) =>
        spawnSync("bash", ["--noprofile", "--norc", "-eo", "pipefail", "-c", script], {
          cwd,
          env: { ...env, ...given, ...more },
          encoding: "utf8",
        });
      return { commit: GITHUB_SHA, run };
    },
  };
}

const manifest = (version, description = "") => JSON.stringify({ version, description });

test("the workflow may only write contents, and puts no expression into its script", () => {
  expect(workflow.permissions).toEqual({});
  expect(workflow.jobs.release.permissions).toEqual({ contents: "write" });
  expect(script).not.toContain("${{");
});

describe.skipIf(spawnSync("jq", ["--version"]).status !== 0)("the workflow's script", () => {
  test("tags the pushed commit and publishes its very bytes, though the branch has moved on", () => {
    const { push, git, read } = createRepository();
    const text = '\ufeff{\r\n  "version": "1.2.3"\r\n}\r\n';
    const { commit, run } = push(text);
    push(manifest("1.3.0"));
    expect(run()).toMatchObject({ status: 0, stderr: "" });
    expect(git("rev-parse", "v1.2.3")).toBe(commit);
    expect([read("v1.2.3", "draft"), read("v1.2.3", "rove-plugin.json")]).toEqual(["false", text]);
  });

  test.each(["repos/acme/skills/git/refs", "create", "upload", "edit"])(
    "finishes when run again after a lost reply to %s, and then replaces nothing",
    (FAIL_AFTER) => {
      const { push, read } = createRepository();
      const { run } = push(manifest("1.0.0"));
      expect([run({ FAIL_AFTER }).status, run().status]).toEqual([1, 0]);
      expect(read("v1.0.0", "draft")).toBe("false");
      expect(read("v1.0.0", "rove-plugin.json")).toBe(manifest("1.0.0"));
      const listed = read("v1.0.0", "listed");
      expect([run().status, read("v1.0.0", "listed")]).toEqual([0, listed]);
    },
  );

  test("releases nothing for a push that keeps the version, unless it is started by hand", () => {
    const { push, git } = createRepository();
    push(manifest("1.0.0"));
    const { run, commit } = push(manifest("1.0.0", "Reworded"));
    expect([run().status, git("tag")]).toEqual([0, ""]);
    expect([run({ BEFORE: "" }).status, git("rev-parse", "v1.0.0")]).toEqual([0, commit]);
  });

  test("on another branch it succeeds, and releases only a merged commit, and only by hand", () => {
    const { push, git } = createRepository();
    const GITHUB_REF = "refs/heads/staging";
    git("update-ref", "refs/remotes/origin/trunk", push(manifest("1.0.0")).commit);
    const { run, commit } = push(manifest("1.1.0"));
    expect(workflow.jobs.release.if).toBeUndefined();
    expect([run({ GITHUB_REF, BEFORE: "" }).status, git("tag")]).toEqual([0, ""]);
    git("update-ref", "refs/remotes/origin/trunk", push(manifest("1.1.0", "Later")).commit);
    expect([run({ GITHUB_REF }).status, git("tag")]).toEqual([0, ""]);
    expect([run({ GITHUB_REF, BEFORE: "" }).status, git("rev-parse", "v1.1.0")]).toEqual([
      0,
      commit,
    ]);
    expect(run({ GITHUB_REF }).status).toBe(0);
  });

  test("fails rather than move a tag or replace a published asset", () => {
    const { push, git, file } = createRepository();
    const first = push(manifest("1.0.0"));
    first.run();
    push(manifest("1.1.0"));
    const again = push(manifest("1.0.0", "Other")).run();
    expect(again).toMatchObject({ status: 1, stdout: expect.stringContaining("another commit") });
    expect(git("rev-parse", "v1.0.0")).toBe(first.commit);
    writeFileSync(file("v1.0.0", "rove-plugin.json"), "{}");
    expect(first.run()).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("has another"),
    });
  });

  test.each(["1.0.0$(touch ran)", "1.0.0\n::warning::x", "01.0.0", null])(
    "refuses the version %j without running or printing it",
    (version) => {
      const { push, git, cwd } = createRepository();
      const stdout = "::error::The version must look like 1.0.0.\n";
      expect(push(manifest(version)).run()).toMatchObject({ status: 1, stdout });
      expect([git("tag"), existsSync(join(cwd, "ran"))]).toEqual(["", false]);
    },
  );
});
