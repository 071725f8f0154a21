import { expect, test } from "vitest";
import { approve, type Chat, startChat } from "../support/chat.ts";
import { crashAt, MOMENTS, type Write } from "../support/crash-point.ts";
import { mark, type ScriptedCall } from "../support/model-server.ts";
import { type Rove, startRove } from "../support/rove.ts";
import { approveFor, FAILING, guarded, inHours, withChanges } from "./support.ts";

const moved = (from: string, to: string, which: string): Write => ({
  on: "update on calls",
  when: `old.status = '${from}' and new.status = '${to}' and ${which}`,
});
const became = (status: string): Write => ({
  on: "update on guards",
  when: `old.status <> new.status and new.status = '${status}'`,
});

/** A server of its own, whose model makes `call` for every message. */
async function startWith(call: ScriptedCall) {
  const rove = await startRove();
  // The end of any test resets every model's script, and these tests overlap.
  const reply = ({ messages }) => (messages.at(-1).role === "tool" ? "Done." : { calls: [call] });
  Object.defineProperty(rove.model, "fallback", { get: () => reply, set() {} });
  return { rove, ...withChanges(rove) };
}

async function request(rove: Rove) {
  const chat = await startChat(rove);
  await chat.send("Go");
  return { chat, approval: await chat.nextApproval() };
}

const unknownIn = async ({ api }: Rove, chat: Chat) =>
  (await api.call("listUnknownOutcomes")).items.filter((each) => each.conversationId === chat.id);

const SLEPT = "new.run_at is not null";

// The last column is the moment at which the outcome must be reported as unknown.
test.concurrent.each([
  ["falling asleep", { on: "insert on calls", when: "new.deferred_from is not null" }, undefined],
  [
    "waking",
    { on: "update on turns", when: "old.parked_until is not null and new.parked_until is null" },
    undefined,
  ],
  ["claim", moved("waiting", "running", SLEPT), "after"],
  ["record", moved("running", "succeeded", SLEPT), "before"],
])(
  "killed before and after its %s, a sleeping call runs once or is unknown",
  async (name, write, doubtful) => {
    const { rove, wake, atRest, notices } = await startWith(mark("late"));
    for (const moment of MOMENTS) {
      const { chat, approval } = await request(rove);
      const putOff = () => approveFor(rove.api, approval, inHours(2));
      if (name === "falling asleep") {
        await crashAt(rove, moment, write, putOff);
        await wake(chat);
      } else {
        await putOff();
        await crashAt(rove, moment, write, () => wake(chat));
      }
      await atRest(chat);
      const isUnknown = moment === doubtful;
      expect(await rove.marks(chat.id)).toEqual(isUnknown && name === "claim" ? [] : ["late"]);
      expect((await chat.results()).map(({ status }) => status)).toEqual([
        "deferred",
        isUnknown ? "unknown" : "succeeded",
      ]);
      expect(await unknownIn(rove, chat)).toHaveLength(Number(isUnknown));
      expect(await notices(chat)).toHaveLength(2);
    }
    await rove.kill();
  },
  240_000,
);

const CHANGE = "new.tool = 'guarded_change'";
const [CHECK, UNDO] = ["new.part = 'check'", "new.part = 'undo'"];
const ALL = ["change", "check", "undo"];

// For each moment that differs from the whole story: what ran, and what a person is asked about.
test.concurrent.each([
  ["the change's claim", moved("waiting", "running", CHANGE), { after: [[], "change"] }],
  ["the change's record", moved("running", "succeeded", CHANGE), { before: [ALL, "change"] }],
  ["the start of the checks", became("checking"), {}],
  ["a check's request", { on: "insert on calls", when: CHECK }, {}],
  ["a check's claim", moved("waiting", "running", CHECK), {}],
  [
    "a check's record",
    moved("running", "failed", CHECK),
    { before: [["change", "check", "check", "undo"]] },
  ],
  ["the decision to undo", became("undoing"), {}],
  ["the undo's request", { on: "insert on calls", when: UNDO }, {}],
  ["the undo's claim", moved("waiting", "running", UNDO), { after: [["change", "check"], "undo"] }],
  ["the undo's record", moved("running", "succeeded", UNDO), { before: [ALL, "undo"] }],
  ["the guard's end", became("undone"), {}],
])(
  "killed before and after %s, a guard changes and undoes once at most",
  async (_, write, odd) => {
    const { rove, guardOf, heard, atRest } = await startWith(guarded({ check: FAILING }));
    for (const moment of MOMENTS) {
      const [marks, doubtful] = odd[moment] ?? [ALL];
      const { chat, approval } = await request(rove);
      await crashAt(rove, moment, write, () => approve(rove.api, approval));
      const happened = marks.includes(doubtful);
      if (doubtful) {
        await heard(chat, /Say in the inbox whether it happened/);
        if (doubtful === "change") expect(await rove.marks(chat.id)).toEqual(marks.slice(0, 1));
        const [params] = await unknownIn(rove, chat);
        await rove.api.call("answerUnknownOutcome", { params, body: { happened } });
      }
      await guardOf(
        chat,
        !doubtful || happened ? "undone" : { change: "failed", undo: "not-undone" }[doubtful],
      );
      await atRest(chat);
      expect(await rove.marks(chat.id)).toEqual(marks);
      expect(await unknownIn(rove, chat)).toEqual([]);
    }
    await rove.kill();
  },
  240_000,
);
