import { expect, test } from "vitest";
import { approve, startChat } from "../support/chat.ts";
import { mark } from "../support/model-server.ts";
import { eventually, startRove } from "../support/rove.ts";
import { connectTemporal } from "../support/temporal.ts";

const rove = await startRove();
const temporal = await connectTemporal();

test("work that an outside Temporal has lost, with its schedule, goes on without a restart", async () => {
  const chat = await startChat(rove);
  rove.model.script({ calls: [mark("a")] });
  const turnId = await chat.send("Go");
  const approval = await chat.nextApproval();
  const turn = temporal.workflow.getHandle(`turn-${turnId}`);
  const schedule = temporal.schedule.getHandle(`${(await turn.describe()).taskQueue}-reconcile`);
  await schedule.delete();
  await turn.terminate();

  await approve(rove.api, approval);
  expect((await chat.finished(turnId)).reason).toBe("answered");
  expect(await rove.marks(chat.id)).toEqual(["a"]);
  await eventually(() => schedule.describe());
});
