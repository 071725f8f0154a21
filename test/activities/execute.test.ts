import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { CLEAN_ENVIRONMENT, execute } from "../../activities/shell/execute.ts";
import { cleanups } from "../support/rove.ts";

const block = (ms: number) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

test("a command that ended in time has succeeded, even if Rove was paused past its limit", async () => {
  const cwd = await mkdtemp(join(tmpdir(), "rove-paused-"));
  cleanups.push(() => rm(cwd, { recursive: true }));
  // The shell around the command leaves its mark once the exit code has been sent.
  const prefix = ["bash", "-c", '"$@"; touch ended', "bash"];
  // From here the event loop goes to its timers before it reads anything, as after a pause.
  await setImmediate();
  const result = execute(
    { prefix, cwd, env: CLEAN_ENVIRONMENT, started() {}, async end() {} },
    { command: "true", timeoutSeconds: 1, signal: new AbortController().signal, write() {} },
  );
  do block(1100);
  while (!existsSync(join(cwd, "ended")));
  expect(await result).toEqual({ status: "succeeded", output: "" });
});
