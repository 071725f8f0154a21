import { once } from "node:events";
import { chmod, mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { afterEach, describe, expect, test, vi } from "vitest";
import { openShell } from "../../activities/shell/shell.ts";
import { builtInSource } from "../../activities/tools/index.ts";
import { bounded } from "../../core/bounded-text.ts";
import { parseSettings } from "../../core/settings.ts";
import { processesWith } from "../support/process-list.ts";
import { cleanups, eventually } from "../support/rove.ts";

// A folder's name is all that the shell asks of the database, and test/retention covers it.
vi.mock("../../db/retention/folders.ts", () => ({ readFolderName: async (_db, id) => id }));

// An admin has listed this folder, and Rove's own files lie inside it.
const listed = await mkdtemp(join(tmpdir(), "rove-listed-"));
cleanups.push(() => rm(listed, { recursive: true }));
const paths = { dataDir: join(listed, "data"), envFile: join(listed, ".env") };
await chmod(listed, 0o755);
await mkdir(paths.dataDir);
await writeFile(join(paths.dataDir, "secret"), "CANARY");
await writeFile(paths.envFile, "CANARY");
await writeFile(join(listed, "notes.txt"), "shown");
await writeFile(join(listed, "owner-only"), "CANARY", { mode: 0o600 });

async function openTool(env = {}) {
  const shell = await openShell(
    parseSettings({ ROVE_HOST_ACCESS: "true", ROVE_SANDBOX_PATHS: listed, ...env }),
    paths,
  );
  const { ownTools } = await builtInSource(shell, {})();
  return { shell, tool: ownTools.find(({ spec }) => spec.name === "run_command") };
}

const { tool } = await openTool();
afterEach(() => vi.unstubAllEnvs());

async function run(command: string, options = {}, conversationId = "one") {
  let printed = "";
  const write = (text) => {
    printed = bounded(printed + text);
  };
  const action = await tool.prepare({ command, ...options });
  const result = await tool.run(action, {
    id: crypto.randomUUID(),
    conversationId,
    signal: new AbortController().signal,
    write,
  });
  return { status: result.status, output: printed + result.output };
}

describe.each(["sandbox", "host"])("with %s access", (access) => {
  // The sleeps outlast the test's own limit, so a command that waited for one could not pass.
  test.each([
    ["sleep 315 & echo hi", 200, "succeeded", /^hi\n$/],
    ["setsid sleep 315 & echo hi", 200, "succeeded", /^hi\n$/],
    [
      "(trap '' TERM; nohup setsid sleep 315 >/dev/null 2>&1 &); echo hi",
      200,
      "succeeded",
      /^hi\n$/,
    ],
    ["cat", 200, "succeeded", /^$/],
    ["trap '' TERM; echo hi; sleep 315", 2, "failed", /^hi\n.*\[timed out after 2 s/s],
    ["yes", 2, "failed", /^y\ny\n.*left out.*\[timed out after 2 s/s],
  ])("%s returns, and leaves no child", async (command, timeoutSeconds, status, output) => {
    expect(await run(command, { access, timeoutSeconds })).toEqual({
      status,
      output: expect.stringMatching(output),
    });
    await eventually(async () => expect(await processesWith("sleep", "315")).toEqual([]), 10_000);
  });

  test("output keeps its order, and the exit code is reported", async () => {
    const result = await run("echo 1; echo 2 >&2; echo 3 >/dev/stderr; echo 4; exit 7", { access });
    expect(result).toEqual({ status: "failed", output: "1\n2\n3\n4\n[exit code 7]" });
  });

  test("a character that is split between writes stays whole", async () => {
    const { output } = await run(String.raw`printf '\xf0\x9f'; sleep 0.1; printf '\x98\x80 \xff'`, {
      access,
    });
    expect(output).toBe("😀 \ufffd");
  });

  test("the environment is clean", async () => {
    vi.stubEnv("ROVE_SECRET", "CANARY");
    const { output } = await run("env", { access });
    expect(output).toContain("PATH=");
    expect(output).not.toContain("CANARY");
  });

  test("a command that looks like an option is still a command", async () => {
    expect((await run("--version", { access })).output).toContain("command not found");
  });
});

describe("the sandbox", () => {
  test("keeps a working folder for each conversation", async () => {
    await run("echo kept > note");
    expect((await run("cat note")).output).toBe("kept\n");
    expect((await run("ls -A . ..", {}, "two")).output).not.toMatch(/note|one/);
  });

  test("reports the real root disk", async () => {
    const real = await execa("df", ["--output=source,size", "/"]);
    expect((await run("df --output=source,size /")).output.trim()).toBe(real.stdout.trim());
  });

  test("shows a listed path, but not Rove's data or .env under it", async () => {
    const { output } = await run(`cd ${listed}; cat notes.txt .env data/secret`);
    expect(output).toMatch(/^shown/);
    expect(output).not.toContain("CANARY");
  });

  test.runIf(process.getuid() === 0)("started by root still reads no root-only file", async () => {
    expect((await run(`cat ${listed}/owner-only`)).output).toContain("Permission denied");
  });

  test("has no home folder, /run, host /tmp or other process", async () => {
    const outside = await mkdtemp(join(tmpdir(), "rove-outside-"));
    cleanups.push(() => rm(outside, { recursive: true }));
    const found = `for path in ${homedir()} /home /run ${outside} /proc/${process.pid} /etc; do [ -e $path ] && echo $path; done`;
    expect((await run(found)).output).toBe("/etc\n");
  });

  test("can write only to its working folder and its own /tmp, and has no capabilities", async () => {
    const written = `for path in / /usr /etc ${listed} /tmp .; do touch $path/probe 2>/dev/null && echo $path; done`;
    expect((await run(written)).output).toBe("/tmp\n.\n");
    expect(
      (await run("grep -E 'Cap(Eff|Prm|Amb)|NoNewPrivs' /proc/self/status | cut -f2")).output,
    ).toMatch(/^(0{16}\n){3}1\n$/);
  });

  test("reaches the network only with network access", async () => {
    const server = createServer((socket) => socket.end("hello")).listen(0, "127.0.0.1");
    await once(server, "listening");
    cleanups.push(async () => server.close());
    const connect = `cat </dev/tcp/127.0.0.1/${server.address().port}`;
    expect((await run(connect)).status).toBe("failed");
    expect(await run(connect, { access: "network" })).toEqual({
      status: "succeeded",
      output: "hello",
    });
  });

  test.each(["/", homedir(), "/tmp", "/run", paths.dataDir, "relative", "/no/such/folder"])(
    "refuses to list %s",
    async (path) => {
      await expect(openTool({ ROVE_SANDBOX_PATHS: path })).rejects.toThrow(
        `ROVE_SANDBOX_PATHS lists ${path},`,
      );
    },
  );
});

describe("an action", () => {
  test("says where it runs, and warns only when that is outside the sandbox", async () => {
    expect(await tool.prepare({ command: "df -h", access: null })).toEqual({
      tool: "run_command",
      input: { command: "df -h" },
      summary: "Runs in the sandbox, with no network, for up to 30 s.",
      revision: expect.any(String),
      subject: expect.objectContaining({ elevated: [], needsAdmin: false }),
    });
    expect((await tool.prepare({ command: "df", access: "host" })).warning).toContain("No sandbox");
  });

  test("is offered only on the host where no sandbox works, and there only if allowed", async () => {
    vi.stubEnv("PATH", "");
    const bare = await openTool();
    expect(bare.shell.problem).toContain("bubblewrap is not installed");
    expect(await bare.tool.prepare({ command: "df" })).toMatchObject({
      input: { access: "host" },
      warning: expect.any(String),
    });
    await expect(bare.tool.prepare({ command: "df", access: "sandbox" })).rejects.toThrow(
      "access:",
    );

    vi.stubEnv("KUBERNETES_SERVICE_HOST", "set");
    expect((await openTool({ ROVE_HOST_ACCESS: "" })).tool).toBeUndefined();
  });
});
