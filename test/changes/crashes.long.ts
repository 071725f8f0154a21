import { expect, test } from "vitest";
import { approve, type Chat, startChat } from "../support/chat.ts";
import { crashAt, MOMENTS, type Write } from "../support/crash-point.ts";
import { mark } from "../support/model-server.ts";
import { startRove } from "../support/rove.ts";
import { approveFor, FAILING, guarded, inHours, withChanges } from "./support.ts";

async function startServer() {
  const rove = await startRove();
  const calls = { Sleep: [mark("late")], Guard: [guarded({ check: FAILING })] };
  const reply = ({ messages }) =>
    messages.at(-1).role === "tool" ? "Done." : { calls: calls[messages.at(-1).content] };
  // The end of any test resets every model's script, and these tests overlap.
  Object.defineProperty(rove.model, "fallback", { get: () => reply, set() {} });
  return {
    rove,
    ...withChanges(rove),
    async request(message: keyof typeof calls) {
      const chat = await startChat(rove);
      await chat.send(message);
      return { chat, approval: await chat.nextApproval() };
    },
    unknownIn: async ({ id }: Chat) =>
      (await rove.api.call("listUnknownOutcomes")).items.filter(
        (each) => each.conversationId === id,
      ),
  };
}

type Moment = (typeof MOMENTS)[number];
type Story = (server: Awaited<ReturnType<typeof startServer>>, moment: Moment) => Promise<void>;

/** `doubtful` gives the marks for a moment at which the outcome must be reported as unknown. */
function sleeping(write: Write, doubtful: Partial<Record<Moment, string[]>> = {}): Story {
  return async ({ rove, request, wake, atRest, notices, unknownIn }, moment) => {
    const { chat, approval } = await request("Sleep");
    const putOff = () => approveFor(rove.api, approval, inHours(2));
    if (write === FALLING_ASLEEP) {
      await crashAt(rove, moment, write, putOff);
      await wake(chat);
    } else {
      await putOff();
      await crashAt(rove, moment, write, () => wake(chat));
    }
    await atRest(chat);
    const marks = doubtful[moment];
    expect(await rove.marks(chat.id)).toEqual(marks ?? ["late"]);
    expect((await chat.results()).map(({ status }) => status)).toEqual([
      "deferred",
      marks ? "unknown" : "succeeded",
    ]);
    expect(await unknownIn(chat)).toHaveLength(marks ? 1 : 0);
    expect(await notices(chat)).toHaveLength(2);
  };
}

const ALL = ["change", "check", "undo"];

/** `odd` gives, for a moment that differs from the whole story, what ran and what a person is asked about. */
function guarding(write: Write, odd: Partial<Record<Moment, [string[], string?]>> = {}): Story {
  return async ({ rove, request, guardOf, heard, atRest, unknownIn }, moment) => {
    const [marks, doubtful] = odd[moment] ?? [ALL];
    const { chat, approval } = await request("Guard");
    await crashAt(rove, moment, write, () => approve(rove.api, approval));
    const happened = marks.includes(doubtful);
    if (doubtful) {
      await heard(chat, /Say in the inbox whether it happened/);
      if (doubtful === "change") expect(await rove.marks(chat.id)).toEqual(marks.slice(0, 1));
      const [params] = await unknownIn(chat);
      await rove.api.call("answerUnknownOutcome", { params, body: { happened } });
    }
    await guardOf(
      chat,
      !doubtful || happened ? "undone" : { change: "failed", undo: "not-undone" }[doubtful],
    );
    await atRest(chat);
    expect(await rove.marks(chat.id)).toEqual(marks);
    expect(await unknownIn(chat)).toEqual([]);
  };
}

const added = (when: string): Write => ({ on: "insert on calls", when });
const moved = (from: string, to: string, which: string): Write => ({
  on: "update on calls",
  when: `old.status = '${from}' and new.status = '${to}' and ${which}`,
});
const claim = (which: string) => moved("waiting", "running", which);
const became = (status: string): Write => ({
  on: "update on guards",
  when: `old.status <> new.status and new.status = '${status}'`,
});

const FALLING_ASLEEP = added("new.deferred_from is not null");
const WAKING = {
  on: "update on turns",
  when: "old.parked_until is not null and new.parked_until is null",
};
const [SLEPT, CHANGE] = ["new.run_at is not null", "new.tool = 'guarded_change'"];
const [CHECK, UNDO] = ["new.part = 'check'", "new.part = 'undo'"];

const PROMISES: Record<string, Record<string, Story>> = {
  "a call that sleeps runs once, or is reported as unknown": {
    "falling asleep": sleeping(FALLING_ASLEEP),
    waking: sleeping(WAKING),
    "its claim": sleeping(claim(SLEPT), { after: [] }),
    "its record": sleeping(moved("running", "succeeded", SLEPT), { before: ["late"] }),
  },
  "a guarded change is made once or goes to a person, and only its check is repeated": {
    "the change's claim": guarding(claim(CHANGE), { after: [[], "change"] }),
    "the change's record": guarding(moved("running", "succeeded", CHANGE), {
      before: [ALL, "change"],
    }),
    "the start of the checks": guarding(became("checking")),
    "a check's request": guarding(added(CHECK)),
    "a check's claim": guarding(claim(CHECK)),
    "a check's record": guarding(moved("running", "failed", CHECK), {
      before: [["change", "check", "check", "undo"]],
    }),
  },
  "an undo runs once, or is reported as unknown": {
    "the decision to undo": guarding(became("undoing")),
    "its request": guarding(added(UNDO)),
    "its claim": guarding(claim(UNDO), { after: [["change", "check"], "undo"] }),
    "its record": guarding(moved("running", "succeeded", UNDO), { before: [ALL, "undo"] }),
    "the guard's end": guarding(became("undone")),
  },
};

for (const [promise, stories] of Object.entries(PROMISES)) {
  // One at a time, since servers that start together starve each other.
  const server = await startServer();
  test.concurrent(`killed before and after every write, ${promise}`, async () => {
    for (const [write, story] of Object.entries(stories))
      for (const moment of MOMENTS)
        await story(server, moment).catch((cause) => {
          throw new Error(`Killed ${moment} ${write}`, { cause });
        });
  }, 900_000);
}
