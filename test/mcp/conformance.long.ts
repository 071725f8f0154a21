import { text } from "node:stream/consumers";
import { execa } from "execa";
import { expect, test } from "vitest";
import { mcpDriver } from "../support/mcp.ts";
import { followOnce } from "../support/mcp-oauth.ts";
import { listenOnLoopback } from "../support/mcp-server.ts";
import { signIn, startRove } from "../support/rove.ts";

const rove = await startRove();
const { api } = rove;
const { call, server } = mcpDriver(rove);
const cookie = await signIn(rove.url);

const SCENARIOS = [
  "initialize",
  "tools_call",
  "sse-retry",
  "auth/metadata-default",
  "auth/metadata-var1",
  "auth/metadata-var2",
  "auth/metadata-var3",
  "auth/basic-cimd",
  "auth/scope-from-www-authenticate",
  "auth/scope-from-scopes-supported",
  "auth/scope-omitted-when-undefined",
  "auth/scope-step-up",
  "auth/scope-retry-limit",
  "auth/token-endpoint-auth-basic",
  "auth/token-endpoint-auth-post",
  "auth/token-endpoint-auth-none",
  "auth/pre-registration",
  "auth/2025-03-26-oauth-metadata-backcompat",
  "auth/2025-03-26-oauth-endpoint-fallback",
  "auth/resource-mismatch",
  "auth/offline-access-scope",
  "auth/offline-access-not-supported",
];

/** Does what an admin would: adds the server, signs in when asked to, and approves a call. */
async function useServer(scenario: string, url: string, context: Record<string, string>) {
  const clientId =
    scenario === "auth/basic-cimd"
      ? "https://conformance-test.local/client-metadata.json"
      : context.client_id;
  const added = await api.call("addMcpServer", {
    body: { name: "suite", url, clientId, clientSecret: context.client_secret },
  });
  const params = { id: added.id };
  const authorize = async () => {
    const callback = await followOnce((await api.call("beginMcpSignIn", { params })).url);
    await followOnce(callback, { cookie });
  };
  if (scenario === "auth/resource-mismatch")
    return expect(authorize()).rejects.toThrow("another address");
  if (added.health.status === "needs-sign-in") await authorize();
  const { health, tools } = (await server("suite")) ?? added;
  expect(health.status, health.message).toBe(
    scenario === "auth/scope-retry-limit" ? "needs-sign-in" : "ok",
  );
  if (!tools[0]) return;
  const run = () =>
    call(`suite/${tools[0]?.name}`, scenario === "tools_call" ? { a: 2, b: 3 } : {});
  if (scenario === "auth/scope-step-up") {
    expect((await run())?.output).toContain("with more access");
    await authorize();
  }
  expect(await run()).toMatchObject({ status: "succeeded" });
}

// The suite starts a client for each scenario. This one hands the scenario to the running Rove.
const { origin } = await listenOnLoopback(async (request, response) => {
  const [scenario, url, context] = JSON.parse(await text(request));
  await useServer(scenario, url, JSON.parse(context ?? "{}"));
  // The suite waits for Rove's open stream to end.
  const params = await server("suite");
  if (params) await api.call("removeMcpServer", { params });
  response.end();
});

test.each(SCENARIOS)("Rove passes the scenario %s", async (scenario) => {
  const command = `node test/support/mcp-conformance-client.ts ${origin}`;
  const { exitCode, all } = await execa(
    "conformance",
    ["client", "--command", command, "--scenario", scenario],
    {
      preferLocal: true,
      reject: false,
      all: true,
    },
  );
  expect(all).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/);
  expect(exitCode, all).toBe(0);
});
