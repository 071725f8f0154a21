import { glob, mkdtemp, readFile, realpath } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { approve } from "../support/chat.ts";
import { mcpDriver } from "../support/mcp.ts";
import { processesWith } from "../support/process-list.ts";
import { eventually, startRove } from "../support/rove.ts";

const rove = await startRove({ env: { USER: "rove", SHELL: "/bin/sh" } });
const { api } = rove;
const { request, call } = mcpDriver(rove);

const command = process.execPath;
const reference = (name: string) =>
  fileURLToPath(import.meta.resolve(`@modelcontextprotocol/${name}/dist/index.js`));

/** Starts a helper, as `npx` does, and outlives its stdin and SIGTERM. Its one tool ends it. */
const STUBBORN = `
require("child_process").spawn("sleep", [process.argv[1]], { detached: true });
process.on("SIGTERM", () => {});
console.log("A banner");
require("readline").createInterface(process.stdin).on("line", (line) => {
  const { id, method } = JSON.parse(line);
  if (method === "tools/call") process.exit(9);
  const result = method === "initialize"
    ? { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" } }
    : { tools: [{ name: "crash" }], _meta: null };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
});`;
const stubborn = (mark: number) => ["-e", STUBBORN, `${mark}.${process.pid}`];
const expectHelpers = (mark: number, count: number) =>
  eventually(async () =>
    expect(await processesWith("sleep", `${mark}.${process.pid}`)).toHaveLength(count),
  );

test("server-everything runs through approvals, with a clean environment and its secret masked", async () => {
  const added = await api.call("addMcpServer", {
    body: {
      name: "everything",
      command,
      args: [reference("server-everything"), "stdio"],
      env: { API_KEY: "stdio-words-27" },
      plainEnv: { REGION: "europe-west" },
    },
  });
  expect(added).toMatchObject({ health: { status: "ok" }, envNames: ["API_KEY"] });
  expect(added.tools.flatMap(({ problem }) => problem ?? [])).toEqual([
    expect.stringContaining("MCP task"),
  ]);

  expect(await call("everything/get-sum", { a: 2, b: 3 })).toEqual({
    status: "succeeded",
    output: "The sum of 2 and 3 is 5.",
  });
  expect((await call("everything/get-tiny-image"))?.output).toMatch(
    /\[image, image\/png, [\d,]+ bytes, not shown\]/,
  );
  expect(JSON.parse((await call("everything/get-env"))?.output ?? "")).toEqual({
    PATH: process.env.PATH,
    HOME: join(rove.dataDir, "mcp", added.id),
    LANG: "C.UTF-8",
    TERM: "dumb",
    ROVE_CALL: expect.any(String),
    API_KEY: "[secret]",
    REGION: "europe-west",
  });
});

test("server-filesystem writes a file only once that is approved", async () => {
  const folder = await realpath(await mkdtemp(join(rove.dataDir, "files-")));
  const path = join(folder, "note.txt");
  await api.call("addMcpServer", {
    body: { name: "files", command, args: [reference("server-filesystem"), folder] },
  });
  const { approval, approved } = await request("files/write_file", { path, content: "Grüße" });
  expect(approval.summary).toContain("the program node on Rove's server, outside the sandbox");
  await expect(readFile(path)).rejects.toThrow("ENOENT");
  expect((await approved())?.status).toBe("succeeded");
  expect(await readFile(path, "utf8")).toBe("Grüße");
  expect(await call("files/read_text_file", { path })).toEqual({
    status: "succeeded",
    output: "Grüße",
  });
  expect((await call("files/read_text_file", { path: join(folder, "absent") }))?.status).toBe(
    "failed",
  );
});

test("a program that cannot start is saved with the masked end of its error output", async () => {
  const script = `console.error("x".repeat(9000), "Bad keys", process.env.KEY, process.argv[2]); process.exit(3)`;
  const added = await api.call("addMcpServer", {
    body: {
      name: "broken",
      command,
      args: ["-e", script, "--", "--token", "argument-words"],
      env: { KEY: "variable-words" },
    },
  });
  expect(added.health.message).toMatch(
    /^Its program ended with exit code 3\.\nx{1,1500} Bad keys \[secret\] \[secret\]$/,
  );
  expect(JSON.stringify(added)).not.toMatch(/argument-words|variable-words/);
  const changed = await api.call("changeMcpServer", {
    params: added,
    body: { command: "no-such-program -y x", args: [] },
  });
  expect(changed).toMatchObject({
    envNames: [],
    health: { message: expect.stringContaining("no-such-program was not found") },
  });
});

test("a program that dies in a call leaves its outcome unknown, and is started again", async () => {
  await api.call("addMcpServer", { body: { name: "frail", command, args: stubborn(900) } });
  const [first] = await processesWith("sleep", `900.${process.pid}`);
  const { approval, result } = await request("frail/crash");
  await approve(api, approval);
  expect(await result()).toEqual({
    status: "unknown",
    output: expect.stringContaining("exit code 9"),
  });
  await eventually(async () =>
    expect(await processesWith("sleep", `900.${process.pid}`)).toEqual([
      expect.not.stringMatching(`^${first}$`),
    ]),
  );
});

test("nothing that a server started outlives a change on any replica, Rove, or its removal", async () => {
  const replica = await rove.startReplica();
  const params = await api.call("addMcpServer", {
    body: { name: "stubborn", command, args: stubborn(901) },
  });
  await api.call("checkMcpServer", { params });
  await replica.api.call("checkMcpServer", { params });
  await expectHelpers(901, 2);
  await api.call("changeMcpServer", { params, body: { args: stubborn(902) } });
  await expectHelpers(901, 0);

  await replica.api.call("checkMcpServer", { params });
  await expectHelpers(902, 2);
  await replica.kill();
  await expectHelpers(902, 1);
  await api.call("switchMcpServer", { params, body: { enabled: false } });
  await expectHelpers(902, 0);
  await api.call("switchMcpServer", { params, body: { enabled: true } });
  await expectHelpers(902, 1);
  const folders = () => Array.fromAsync(glob(`**/mcp/${params.id}`, { cwd: rove.dataDir }));
  expect(await folders()).toHaveLength(2);
  await api.call("removeMcpServer", { params });
  await expectHelpers(902, 0);
  await replica.start();
  await eventually(async () => expect(await folders()).toEqual([]));
});
