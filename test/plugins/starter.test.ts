import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runOperation } from "../../activities/plugins/interpreter.ts";
import { starterManifest } from "../../cli/commands/plugin-init-starters.ts";
import { parseManifest } from "../../core/plugins/manifest.ts";
import { resolveSettings } from "../../core/plugins/settings.ts";
import { createCli } from "../support/cli.ts";

const examples = process.env.ROVE_TEST_PLUGINS;
const hasActionlint = spawnSync("actionlint", ["-version"]).status === 0;

test("init writes a plugin that passes check, and keeps the files that are there", async () => {
  const { run, home } = createCli();
  mkdirSync(join(home, "Café Tools"));
  writeFileSync(join(home, "Café Tools/README.md"), "Mine");
  const { stdout } = await run("plugin", "init", "Café Tools", "--category", "user");
  expect(stdout).toContain("Kept Café Tools/README.md");
  expect(readFileSync(join(home, "Café Tools/README.md"), "utf8")).toBe("Mine");
  const checked = await run("plugin", "check", "Café Tools");
  expect(checked.code).toBe(0);
  expect(checked.stdout).toContain("Cafe tools (cafe-tools 0.1.0) is a valid user plugin.");
  expect(checked.stdout).toMatch(/Operations +greet \(tool, action\)/);
});

test("each starter is a valid manifest, and the starter's operation works", async () => {
  const [agent, user, channel] = ["agent", "user", "channel"].map((category) =>
    parseManifest(starterManifest("a", "A", category)),
  );
  expect([agent.skills.length, channel.channel.type]).toEqual([1, "hmac-json"]);
  const settings = resolveSettings(user, {});
  const call = { ...user.execution, operation: "greet", args: { name: "team" }, settings };
  expect((await runOperation(call, new AbortController().signal)).output).toBe("Hello, team!");
});

test.each([
  ["export function", "import 'x'; export function", /^a.json: execution.source: Line 1: /],
  ['"type": "string"', '"$ref": "#/nowhere"', /^a.json: operations.0.inputSchema: /],
  ['"0.1.0"', "oops", /^a.json, line 6: This is not valid JSON/],
])("check fails and names the place when %s becomes %s", async (from, to, message) => {
  const { run, home } = createCli();
  writeFileSync(join(home, "a.json"), starterManifest("a", "A", "user").replace(from, to));
  const { code, stdout, stderr } = await run("plugin", "check", "a.json");
  expect({ code, stdout, stderr }).toEqual({
    code: 1,
    stdout: "",
    stderr: expect.stringMatching(message),
  });
});

test.skipIf(!hasActionlint)("actionlint finds nothing in the written workflow", async () => {
  const { run, home } = createCli();
  await run("plugin", "init");
  const file = join(home, ".github/workflows/plugin-release.yml");
  const { status, stdout } = spawnSync("actionlint", [file], { encoding: "utf8" });
  expect({ status, stdout }).toEqual({ status: 0, stdout: "" });
});

test.skipIf(!examples)("the manifests in ROVE_TEST_PLUGINS pass check", async () => {
  const { run } = createCli();
  const files = readdirSync(examples).filter((name) => name.endsWith(".json"));
  expect(files).not.toEqual([]);
  for (const name of files)
    expect(await run("plugin", "check", join(examples, name))).toMatchObject({
      code: 0,
      stderr: "",
    });
});
