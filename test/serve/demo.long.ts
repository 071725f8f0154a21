import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { holdPort } from "../../cli/serve/ports.ts";
import { deny, startChat } from "../support/chat.ts";
import { followSetupLink, launch, survivors, temporaryFolder } from "./embedded-rove.ts";

const DEMO = [join(import.meta.dirname, "../support/demo.ts")];

test("the demo reports real results and denials, says it is scripted, and leaves nothing", async () => {
  const taken = await holdPort(0);
  onTestFinished(taken.release);
  const env = {
    TMPDIR: await temporaryFolder(),
    PORT: String(taken.port),
    DATABASE_URL: `postgres://127.0.0.1:${taken.port}/not-for-the-demo`,
    ROVE_HOST_ACCESS: "true",
  };
  const killed = launch(DEMO, env);
  await killed.running();
  const leftovers = await killed.descendants();
  killed.child.kill("SIGKILL");
  await killed.ended;

  const demo = launch(DEMO, env);
  const api = await followSetupLink(await demo.setupLink());
  expect(demo.printed.stdout).toContain("the model is scripted");
  expect(await survivors(leftovers)).toEqual([]);

  const chat = await startChat({ api });
  await chat.askAndApprove("How much disk space is free?");
  expect(await chat.eventsOf("tool.finished")).toMatchObject([
    { input: { command: "df -h" }, status: "succeeded" },
  ]);
  expect((await chat.answers()).at(-1)).toMatch(/^\*Scripted reply.*Filesystem +Size/s);

  const turnId = await chat.send("run rm -r notes");
  const approval = await chat.nextApproval();
  expect(approval.input).toEqual({ command: "rm -r notes" });
  await deny(api, approval, "We need those");
  await chat.finished(turnId);
  expect((await chat.answers()).at(-1)).toMatch(/denied.*We need those/s);

  const children = await demo.descendants();
  demo.signalGroup("SIGINT");
  expect(await demo.ended).toMatchObject({ exitCode: 0 });
  expect(await survivors(children)).toEqual([]);
  expect(await readdir(env.TMPDIR)).toEqual([]);
});
