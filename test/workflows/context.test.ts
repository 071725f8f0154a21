import { describe, expect, test } from "vitest";
import { approve, startChat } from "../support/chat.ts";
import { command, type ModelRequest, mark } from "../support/model-server.ts";
import { setRules } from "../support/people.ts";
import { eventually, startRove } from "../support/rove.ts";

const rove = await startRove();
const { api, model } = rove;
await setRules(rove, { decision: "allow" }, { command: "true", decision: "ask" });
await api.call("saveModel", { body: { ...rove.profile, name: "small", contextTokens: 8000 } });

const TOO_LONG = { error: { status: 400, body: { code: "context_length_exceeded" } } };
const sizeOf = ({ messages, tools }: ModelRequest) => JSON.stringify([messages, tools]).length;
const isSummary = ({ messages }: ModelRequest) => /^Summarise/.test(messages[0].content);
const last = () => model.requests.at(-1).messages;
const readOutput = (input) => ({ name: "read_output", arguments: input });
const handleIn = ({ messages }: ModelRequest) =>
  JSON.stringify(messages).match(/read_output, id \\"(\w+)\\"/)[1];

/** A model that counts its tokens, refuses what passes `limit` characters, and writes summaries. */
function honest(
  limit: number,
  answer: (request: ModelRequest) => object = () => ({ text: "OK." }),
) {
  return (request: ModelRequest) => {
    if (sizeOf(request) > limit) return TOO_LONG;
    const usage = { inputTokens: Math.ceil(sizeOf(request) / 4), outputTokens: 5 };
    return { usage, ...(isSummary(request) ? { text: "SUMMARY" } : answer(request)) };
  };
}

describe("the share of the window", () => {
  test("is the provider's count over the profile's window, and is never guessed", async () => {
    const [known, unknown] = [await startChat(rove, "small"), await startChat(rove)];
    const context = { usedTokens: 25, windowTokens: 8000 };
    expect((await known.ask("Hi")).context).toEqual(context);
    expect((await api.call("getConversation", { params: known.params })).context).toEqual(context);
    expect((await unknown.ask("Hi")).context).toEqual({ usedTokens: 25, windowTokens: null });
    model.script({ text: "No counts.", usage: null });
    expect((await known.ask("Hi")).context).toBeUndefined();
  });
});

describe("near the limit", () => {
  test("older turns are summarised before the provider has to refuse, and the history stays visible", async () => {
    const chat = await startChat(rove, "small");
    const reply = ({ messages }) =>
      messages.at(-1).role === "user"
        ? { calls: [command("yes a | head -c 900")] }
        : { text: "Done." };
    model.fallback = honest(32_000, reply);
    for (let turn = 1; turn <= 12; turn++)
      expect((await chat.ask(`Question ${turn} ${"q".repeat(2000)}`)).reason).toBe("answered");

    expect(model.requests.filter((request) => sizeOf(request) > 32_000)).toEqual([]);
    const summaries = model.requests.filter(isSummary);
    expect(summaries.length).toBeOneOf([1, 2, 3, 4]);
    expect(summaries[0].messages[1].content).toMatch(
      /^Person: Question 1 .*Agent called run_command .*Result: a\n/s,
    );
    expect(last()[1].content).toMatch(/summary.*\nSUMMARY$/);
    expect(JSON.stringify(last())).not.toContain("Question 1 ");
    expect(await chat.eventsOf("summary.added")).toHaveLength(summaries.length);
    expect(await chat.answers()).toEqual(Array(12).fill("Done."));

    // Between summaries, each request begins with the whole of the one before it.
    const steps = model.requests.map((request) =>
      isSummary(request) ? undefined : JSON.stringify([request.tools, ...request.messages]),
    );
    for (const [index, step] of steps.entries()) {
      if (step && steps[index - 1])
        expect(step.startsWith(steps[index - 1].slice(0, -1))).toBe(true);
    }
  });

  test("one long turn is summarised as it goes, keeps its question, and only so many times", async () => {
    const chat = await startChat(rove, "small");
    // A count that stays near the limit whatever is sent would otherwise ask for a summary at every step.
    const usage = { inputTokens: 7900, outputTokens: 5 };
    model.fallback = (request) => {
      if (isSummary(request)) return "SUMMARY";
      return model.requests.length < 22
        ? { calls: [command("echo step")], usage }
        : { text: "Done.", usage };
    };
    expect((await chat.ask("THE QUESTION")).reason).toBe("answered");
    expect(model.requests.filter(isSummary)).toHaveLength(6);
    for (const request of model.requests)
      expect(JSON.stringify(request.messages)).toContain("THE QUESTION");
  });
});

describe("a provider that refuses long requests", () => {
  test("is given a huge result's head and tail, and can page and search the rest", async () => {
    const chat = await startChat(rove);
    const steps = [
      () => command("seq 1 500000"),
      (request) => readOutput({ id: handleIn(request), search: "271828" }),
      (request) => readOutput({ id: handleIn(request), line: 314_159, length: 100 }),
      (request) => readOutput({ id: handleIn(request), offset: 9e9 }),
    ];
    model.fallback = honest(40_000, (request) =>
      steps.length > 0 ? { calls: [steps.shift()(request)] } : { text: "Done." },
    );
    expect((await chat.ask("Count")).reason).toBe("answered");

    const [counted, ...read] = last()
      .filter(({ role }) => role === "tool")
      .map(({ content }) => content);
    expect(counted).toMatch(
      /^1\n2\n3\n.*\n500000\n\n\[These are the two ends of 3,388,895 characters/s,
    );
    expect(read).toEqual([
      "line 271828, offset 1791684: 271828\n",
      expect.stringMatching(
        /^\[From line 314159\]\n314159\n314160\n.*\[Continue with offset 2088101, of 3388895.\]$/s,
      ),
      expect.stringContaining("past the end"),
    ]);
    expect(await chat.eventsOf("approval.changed")).toEqual([]);

    const other = await startChat(rove);
    model.script({ calls: [readOutput({ id: handleIn(model.requests.at(-1)) })] });
    await other.ask("Read theirs");
    expect(await other.results()).toEqual([
      { status: "failed", output: expect.stringContaining("no stored output") },
    ]);
  });

  test("gets a shorter excerpt when one result is more than its whole window", async () => {
    const chat = await startChat(rove);
    model.fallback = honest(9000);
    model.script({ calls: [command("seq 1 500000")] });
    expect((await chat.ask("Count")).reason).toBe("answered");
    expect(last().at(-1).content).toMatch(/^1\n2\n.*500000\n\n.*read_output/s);
    expect((await chat.ask("Thanks")).reason).toBe("answered");
  });

  test("gets a summary, which later turns reuse without being refused again", async () => {
    const chat = await startChat(rove);
    for (const letter of "abcdef") await chat.ask(letter.repeat(100_000));
    model.fallback = honest(30_000);
    expect((await chat.ask("hello")).reason).toBe("answered");
    const before = model.requests.length;
    expect((await chat.ask("again")).reason).toBe("answered");
    expect(model.requests).toHaveLength(before + 1);
    expect(last()[1].content).toContain("SUMMARY");
  });

  test("and every other is tried a fixed number of times, and the conversation stays usable", async () => {
    const chat = await startChat(rove);
    for (const letter of "abc") await chat.ask(letter.repeat(20_000));
    model.reset();
    model.fallback = TOO_LONG;
    expect(await chat.ask("Go")).toMatchObject({
      reason: "failed",
      error: expect.stringContaining("too long for the model's context"),
    });
    expect(model.requests.length).toBeLessThanOrEqual(10);
    model.fallback = "OK.";
    expect((await chat.ask("hello")).reason).toBe("answered");
  });
});

test("a page of turns has whole turns and every unfinished one, and older pages have the rest", async () => {
  const chat = await startChat(rove);
  const turnIds = [];
  for (const text of ["1", "2", "3"]) turnIds.push((await chat.ask(text)).turnId);
  model.script({ calls: [command("true"), mark("a")] });
  turnIds.push(await chat.send("4"));
  const approval = await chat.nextApproval();
  turnIds.push(await chat.send("5"));

  const page = (cursor?) =>
    api.call("listTurns", { params: chat.params, query: { limit: 2, cursor } });
  const newest = await page();
  const older = await page(newest.nextCursor);
  expect([...new Set(newest.items.map(({ turnId }) => turnId))]).toEqual(turnIds.slice(1));
  expect(older.nextCursor).toBeUndefined();
  expect([...older.items, ...newest.items]).toEqual(await chat.events());
  expect(newest.lastSeq).toBe(newest.items.at(-1).seq);
  await approve(api, approval);
  await eventually(() => chat.finished(turnIds[4]));
});
