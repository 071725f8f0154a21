import { expect, test } from "vitest";
import { cliFor } from "../support/cli.ts";
import { startGitHub } from "../support/github.ts";
import { startMcpServer } from "../support/mcp-server.ts";
import { installPlugin, manifestOf, releasePlugin } from "../support/plugins.ts";
import { startRove } from "../support/rove.ts";

const github = await startGitHub();
const rove = await startRove({ env: github.env });

test("a plugin is approved, reviewed, configured, activated, rolled back and removed", async () => {
  const cli = cliFor(rove);
  const run = (line) => cli.run("plugin", ...line.split(" "));
  const mock = await startMcpServer();
  const manifest = manifestOf("desk", "1.0.0", {
    instructions: "Be kind.\u001b[2J\u{E0041}",
    servers: [{ id: "api", name: "API", url: mock.url, secret: "token" }],
    settings: [{ key: "loud", label: "Loud", type: "boolean", required: true }],
    secrets: [{ key: "token", label: "Token", required: true }],
    capabilities: ["mcp:api"],
  });
  releasePlugin(github, manifest);
  cli.env.MY_TOKEN = github.createToken();
  expect((await run("approve acme/desk --token-env MY_TOKEN")).code).toBe(0);
  const prepared = await run("prepare acme/desk v1.0.0");
  expect(prepared.stdout).toContain(
    `mcp:api (not granted): Offer the tools of the MCP server at ${mock.url}`,
  );
  expect(github.requests[0].token).toBe(cli.env.MY_TOKEN);

  const careless = await run("configure desk --secret token=hunter-two-words");
  expect(careless).toMatchObject({ code: 1, stderr: expect.stringContaining("Give only the key") });
  expect(careless.raw).not.toContain("hunter");
  const configuring = cli.start(
    "plugin",
    "configure",
    "desk",
    "--secret",
    "token",
    "--set",
    "loud=no",
  );
  configuring.child.stdin.end("hunter-two-words\r\n");
  expect((await configuring.exited).stdout).toContain("Grant the permission mcp:api");
  expect((await run("configure desk --grant all")).stdout).toContain(
    "rove plugin activate desk 1.0.0",
  );
  expect((await run("activate desk v1.0.0")).stdout).toContain("desk 1.0.0 is active");
  expect(mock.authorizations[0]).toBe("Bearer hunter-two-words");

  await installPlugin(rove, github, manifestOf("desk", "2.0.0", { instructions: "Be brief." }));
  const { stdout } = await run("review desk 1.0.0 --contents");
  expect(stdout).toContain("  │ -Be brief.\n  │ +Be kind.⟨U+001B⟩[2J⟨U+E0041⟩\n");
  expect(stdout).toContain("loud (Loud): false");
  expect((await run("rollback desk")).stdout).toContain("desk 1.0.0 is active");
  const [listed] = JSON.parse((await run("list --json")).stdout).items;
  expect(listed.activeDigest).toBe(listed.versions[1].digest);
  await run("remove acme/desk/desk --yes");
  expect((await rove.api.call("listPlugins")).installations).toEqual([]);
});
