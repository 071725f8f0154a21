import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { planRailway, runOnRailway } from "../../activities/shell/railway.ts";
import { parseSettings } from "../../core/settings.ts";
import { approve, startChat } from "../support/chat.ts";
import { command } from "../support/model-server.ts";
import { RAILWAY_TOKEN, startRailway } from "../support/railway.ts";
import { eventually, MODEL_KEY, SECRET, startRove } from "../support/rove.ts";

const railway = await startRailway();
const log = { warn: vi.fn() };
const MARK = "echo ran >> marks.txt";

async function run(line: string, { signal = new AbortController().signal, env = {}, ...job } = {}) {
  let printed = "";
  const write = (text) => {
    printed += text;
  };
  const { status, output } = await runOnRailway(
    planRailway(parseSettings({ ...railway.env, ...env })),
    { command: line, access: "sandbox", timeoutSeconds: 100, ...job },
    { signal, write },
    log,
  );
  return { status, output: printed + output };
}

const marks = () =>
  railway.machines
    .map(({ folder }) => join(folder, "marks.txt"))
    .flatMap((file) => (existsSync(file) ? readFileSync(file, "utf8").trim().split("\n") : []));

function expectGone(ran: string[]) {
  expect(railway.machines).toHaveLength(1);
  expect(railway.alive()).toEqual([]);
  expect(marks()).toEqual(ran);
}

test("away from Railway, a token in the environment sends no command there", () => {
  expect(planRailway(parseSettings({ RAILWAY_TOKEN }))).toBeUndefined();
});

test("a token that Railway refuses runs nothing, and says why", async () => {
  expect(await run(MARK, { env: { RAILWAY_TOKEN: "wrong" } })).toEqual({
    status: "failed",
    output: "Not run: Railway gave no working machine (Not Authorized).",
  });
});

describe.skipIf(process.getuid() !== 0)("on a Railway machine", () => {
  test("a command runs as written, as nobody, with a clean environment and its children ended", async () => {
    const line = `${MARK}; id -u; echo "é 'a' $MACHINE_VARIABLE$PWD" >/dev/stderr; cat; sleep 315 & exit 3`;
    expect(await run(line)).toEqual({
      status: "failed",
      output: "65534\né 'a' /workspace\n[exit code 3]",
    });
    expectGone(["ran"]);
  });

  test("a command of the greatest length arrives whole", async () => {
    const line = `echo ${"é".repeat(49_990)} | wc -c`;
    expect(await run(line)).toEqual({ status: "succeeded", output: "99981\n" });
  });

  const SKIP_OPTIONS = 'while [[ $1 == -* || $1 == keep ]]; do shift; done; exec "$@"';

  test.each([
    [{ reported: { networkIsolation: "PRIVATE" } }, "private network"],
    [{ reported: { domains: [{ domain: "a.example.com" }] } }, "public domain"],
    [{ reported: { idleTimeoutMinutes: 0 } }, "outlast a crash"],
    [{ programs: { unshare: SKIP_OPTIONS } }, "would have the network"],
    [{ programs: { setpriv: SKIP_OPTIONS } }, "root's powers"],
    [{ programs: { unshare: "echo 'unshare: not permitted' >&2; exit 1" } }, "not permitted"],
  ])("a failed isolation check refuses the call: %j", async (faults, cause) => {
    railway.faults = faults;
    const { status, output } = await run(MARK);
    expect(status).toBe("failed");
    expect(output).toMatch(new RegExp(`^Not run: .* isolation check .*${cause}`));
    expectGone([]);
  });

  test("the network level keeps the machine's network", async () => {
    railway.faults = { programs: { unshare: `[[ $* == *--net* ]] && exit; ${SKIP_OPTIONS}` } };
    expect((await run(MARK, { access: "network" })).status).toBe("succeeded");
  });

  test("a timeout destroys the machine", async () => {
    expect(await run("sleep 315", { timeoutSeconds: 1 })).toEqual({
      status: "failed",
      output: "[timed out after 1 s and was killed]",
    });
    expectGone([]);
  });

  test.each([
    ["runs", {}, ["ran"]],
    ["boots", { reported: { status: "CREATING" } }, []],
  ])("Stop destroys a machine while it %s", async (_, faults, ran) => {
    railway.faults = faults;
    const stop = new AbortController();
    const running = run(`${MARK}; sleep 315`, { signal: stop.signal });
    await eventually(() => expect([railway.machines.length, marks()]).toEqual([1, ran]));
    stop.abort(new Error("Stopped"));
    await expect(running).rejects.toThrow("Stopped");
    expectGone(ran);
  });

  test("a machine whose boot cannot be followed is destroyed, through failing requests", async () => {
    railway.faults = {
      reported: { status: "CREATING" },
      failing: { sandbox: 1, sandboxDestroy: 2 },
    };
    expect((await run(MARK)).output).toMatch(/^Not run: .*500/);
    expectGone([]);
  });

  test("a machine that cannot be destroyed keeps its result, is logged and idles out", async () => {
    railway.faults = { failing: { sandboxDestroy: 100 } };
    expect((await run(MARK)).status).toBe("succeeded");
    expect(log.warn).toHaveBeenCalledOnce();
    railway.idle(2);
    expectGone(["ran"]);
  });

  // The first connection is the check's.
  test.each([
    ["hello", `${MARK}; echo done`, "succeeded", 3, ["ran"]],
    ["first input", `${MARK}; # ${"x".repeat(50_000)}`, "failed", 2, []],
    ["first output", `${MARK}; echo begun; sleep 315`, "unknown", 2, ["ran"]],
  ])("a connection cut at the %s never runs a command twice, or in part", async (...row) => {
    const [cut, line, status, connections, ran] = row;
    railway.faults = { cuts: { 2: cut } };
    expect((await run(line)).status).toBe(status);
    expect(railway.connections).toBe(connections);
    expectGone(ran);
  });

  test("without bubblewrap Rove uses it, sends it no secret, and leaves nothing behind a crash", async () => {
    const env = { ...railway.env, PATH: "/nowhere", ROVE_HOST_ACCESS: "" };
    const rove = await startRove({ env });
    const chat = await startChat(rove);
    rove.model.script({ calls: [command(`${MARK}; sleep 315`)] });
    await chat.send("Go");
    const approval = await chat.nextApproval();
    expect(JSON.stringify(approval)).toContain("Runs on a new Railway machine, with no network");
    const tool = rove.model.requests[0].tools.find((each) => each.function.name === "run_command");
    expect(tool.function.description).toContain("No file lasts");
    expect(tool.function.description).not.toMatch(/lasts between calls|"host"/);

    await approve(rove.api, approval);
    await eventually(() => expect(marks()).toEqual(["ran"]));
    await rove.kill();
    await eventually(() => {
      railway.idle(2);
      expectGone(["ran"]);
    });
    for (const secret of [RAILWAY_TOKEN, SECRET, MODEL_KEY, rove.databaseUrl])
      expect(railway.received.join()).not.toContain(secret);
  });
});
