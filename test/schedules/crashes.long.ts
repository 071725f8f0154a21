import { describe, test } from "vitest";
import { startWorkspace } from "../slack/workspace.ts";
import { approve, startChat } from "../support/chat.ts";
import { crashAt, MOMENTS, type Write } from "../support/crash-point.ts";
import { mark } from "../support/model-server.ts";
import { setRules } from "../support/people.ts";
import { eventually } from "../support/rove.ts";
import { FAR_OFF, TASK, withSchedules } from "./support.ts";

const CLAIM_OF_TIME = { on: "insert on runs" };
const RECEIPT = { on: "insert on runs" };
const CLAIM_OF_ALERT = {
  on: "update on runs",
  when: "old.status = 'waiting' and new.status = 'running'",
};
const RECORD = { on: "update on runs", when: "old.status = 'running' and new.status = 'answered'" };
const CLAIM_OF_POST = { on: "update on deliveries", when: "new.status = 'sending'" };
const RECORD_OF_POST = { on: "update on deliveries", when: "new.status = 'delivered'" };

// Each moment has a server of its own, and the two wait side by side.
async function startCase() {
  const { rove, slack } = await startWorkspace("http");
  await setRules(rove, { decision: "allow" });
  // Claims and waits that would lapse by themselves within a minute or so.
  const hurry = () =>
    rove.sql("update deliveries set may_arrive_until = null, due_at = now() where tries > 0");
  return { rove, slack, hurry, ...(await withSchedules(rove)) };
}

const cases = await Promise.all(
  MOMENTS.map(async (moment) => ({ moment, ...(await startCase()) })),
);

type Case = (typeof cases)[number];

/** Has a run make one mark and one post, and kills Rove at `write` on the way. */
async function expectOneRun(
  expect,
  { rove, slack, moment, hurry }: Case,
  schedule,
  write: Write,
  cause,
  afterwards?,
) {
  const answer = `Answer ${crypto.randomUUID()}`;
  rove.model.fallback = ({ messages }) =>
    messages.at(-1).role === "tool" ? answer : { calls: [mark("ran")] };
  await crashAt(rove, moment, write, cause);
  await afterwards?.();
  await hurry();
  const [{ conversationId }] = await schedule.until("answered");
  const deliveries = () =>
    rove.sql("select status from deliveries where conversation_id = $1", [conversationId]);
  await eventually(
    async () => expect(await deliveries()).toEqual([{ status: "delivered" }]),
    120_000,
  );
  await schedule.look();

  expect(await schedule.runs()).toHaveLength(1);
  expect(await rove.marks(conversationId)).toEqual(["ran"]);
  expect(slack.history("C_OPS").filter(({ text }) => text.includes(answer))).toHaveLength(1);
  expect(
    await rove.sql("select from conversations where id not in (select conversation_id from runs)"),
  ).toEqual([]);
}

const bothMoments = (name: string, body: (expect, each: Case) => Promise<void>) =>
  test(
    name,
    async ({ expect }) => void (await Promise.all(cases.map((each) => body(expect, each)))),
    240_000,
  );

describe("killed just before and just after", () => {
  for (const [name, write] of Object.entries({
    "the claim of a time": CLAIM_OF_TIME,
    "the record of a run's end": RECORD,
    "the claim of its post": CLAIM_OF_POST,
    "the record of its post": RECORD_OF_POST,
  })) {
    bothMoments(`${name}, a schedule runs once and posts once`, async (expect, each) => {
      const schedule = await each.addSchedule({ slackChannel: "ops" });
      await eventually(() => schedule.clock.describe());
      await expectOneRun(expect, each, schedule, write, async () => {
        await schedule.makeDue();
        await schedule.clock.trigger();
      });
    });
  }

  for (const [name, write] of Object.entries({
    "the receipt of an alert": RECEIPT,
    "its claim": CLAIM_OF_ALERT,
  })) {
    bothMoments(`${name}, and sent again, an alert runs once`, async (expect, each) => {
      const trigger = await each.addTrigger({ slackChannel: "ops" });
      const wasLost = write === RECEIPT && each.moment === "before";
      const sendAgain = async () =>
        expect(await trigger.send("disk full")).toBe(wasLost ? 202 : 200);
      await expectOneRun(expect, each, trigger, write, () => trigger.send("disk full"), sendAgain);
    });
  }

  bothMoments("the claim of run-now, there is one run or none", async (expect, each) => {
    const schedule = await each.addSchedule({ slackChannel: "ops" });
    const askAgain = async () => {
      expect(await schedule.runs()).toHaveLength(each.moment === "before" ? 0 : 1);
      if (each.moment === "before") await schedule.runNow();
    };
    await expectOneRun(expect, each, schedule, CLAIM_OF_TIME, schedule.runNow, askAgain);
  });

  bothMoments(
    "the model's schedule is stored, the outcome is unknown and nothing is made again",
    async (expect, { rove, moment }) => {
      const chat = await startChat(rove);
      const fields = { ...TASK, name: "Proposed", cron: FAR_OFF, timeZone: "UTC" };
      rove.model.script({ calls: [{ name: "create_schedule", arguments: fields }] });
      const turnId = await chat.send("Check the certificates every year");
      const approval = await chat.nextApproval();
      await crashAt(rove, moment, { on: "insert on schedules" }, () => approve(rove.api, approval));
      await chat.finished(turnId);
      expect(await chat.results()).toMatchObject([{ status: "unknown" }]);
      expect(await rove.sql("select from schedules where name = 'Proposed'")).toHaveLength(
        moment === "before" ? 0 : 1,
      );
    },
  );
});

test("a minutely schedule is run by Temporal's own clock, with reconcile stopped", async ({
  expect,
}) => {
  const [{ rove, temporal, addSchedule }] = cases;
  const [{ id }] = await rove.sql("select id from installation");
  await temporal.schedule.getHandle(`rove-${id}-reconcile`).pause();
  const schedule = await addSchedule({ cron: "* * * * *" });
  const run = await eventually(async () => {
    const [first] = await schedule.runs();
    expect(first?.status).toBe("answered");
    return first;
  }, 150_000);
  expect(schedule.nextRuns).toContain(run.at);
  expect((await schedule.clock.describe()).info.numActionsTaken).toBeGreaterThan(0);
  await schedule.pause();
}, 180_000);
