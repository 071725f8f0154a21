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
  test.each([
    ["refused", { error: { status: 400, body: { code: "content_filter" } } }],
    ["cut off", { text: "The person", finishReason: "length" }],
  ])("a summary that is %s is not used, and the turn goes on without one", async (_, reply) => {
    const chat = await startChat(rove, "small");
    model.fallback = (request) => (isSummary(request) ? reply : honest(32_000)(request));
    for (const letter of "abcd")
      expect((await chat.ask(letter.repeat(9000))).reason).toBe("answered");
    expect(model.requests.some(isSummary)).toBe(true);
    expect(await chat.eventsOf("summary.added")).toEqual([]);
  });

  test("reasoning that is never sent again brings on no summary", async () => {
    const chat = await startChat(rove, "small");
    model.fallback = { text: "OK.", usage: { inputTokens: 1000, outputTokens: 6900 } };
    for (const text of ["a", "b", "c"]) await chat.ask(text);
    expect(model.requests.some(isSummary)).toBe(false);
  });

  test("many results at once share the window, and a page of one is never cut", async () => {
    const chat = await startChat(rove, "small");
    model.fallback = honest(32_000);
    model.script({ calls: Array(10).fill(command("seq 1 9000")) }, (request) => ({
      calls: [readOutput({ id: handleIn(request) })],
    }));
    expect((await chat.ask("Count")).reason).toBe("answered");
    expect(model.requests.filter((request) => sizeOf(request) > 32_000)).toEqual([]);
    expect(last().at(-1).content).toMatch(
      /^<untrusted>\n\[From line 1\]\n[\d\n]+\[Continue with offset 3000, of \d+.\]\n<\/untrusted>$/,
    );
  });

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
      /^Person: Question 1 .*Agent called run_command .*Result: <untrusted>\na\n/s,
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
    const file = await api.call("uploadAttachment", {
      params: chat.params,
      query: { name: "app.log" },
      file: new Blob(["THE FILE"]),
    });
    const { turnId } = await api.call("sendMessage", {
      params: chat.params,
      body: { text: "THE QUESTION", attachments: [file.id] },
    });
    expect((await chat.finished(turnId)).reason).toBe("answered");
    expect(model.requests.filter(isSummary)).toHaveLength(6);
    for (const request of model.requests)
      expect(JSON.stringify(request.messages)).toMatch(/THE FILE.*THE QUESTION/);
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
      /^<untrusted>\n1\n2\n3\n.*\n500000\n<\/untrusted>\n\[These are the two ends of 3,388,895 characters/s,
    );
    expect(read).toEqual([
      "<untrusted>\nline 271828, offset 1791684: 271828\n</untrusted>",
      expect.stringMatching(
        /^<untrusted>\n\[From line 314159\]\n314159\n314160\n.*\[Continue with offset 2088101, of 3388895.\]\n<\/untrusted>$/s,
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
    expect(last().at(-1).content).toMatch(
      /^<untrusted>\n1\n2\n.*500000\n<\/untrusted>\n.*read_output/s,
    );
    expect((await chat.ask("Thanks")).reason).toBe("answered");
  });

  test("has every older message read into the summary, and is not refused again afterwards", async () => {
    const chat = await startChat(rove);
    for (const letter of "abcdef")
      await chat.ask(`${letter.repeat(5000)} FACT-${letter} ${letter.repeat(5000)}`);
    model.reset();
    model.fallback = honest(40_000);
    expect((await chat.ask("hello")).reason).toBe("answered");
    const read = JSON.stringify(model.requests.filter((request) => sizeOf(request) <= 40_000));
    for (const letter of "abcdef") expect(read).toContain(`FACT-${letter}`);

    model.requests.length = 0;
    for (const letter of "ghijk")
      expect((await chat.ask(letter.repeat(10_000))).reason).toBe("answered");
    expect(model.requests.filter((request) => sizeOf(request) > 40_000)).toEqual([]);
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
    expect(model.requests.length).toBeLessThanOrEqual(11);
    model.fallback = "OK.";
    expect((await chat.ask("hello")).reason).toBe("answered");
  });
});

test("a message that the provider's filter refuses fails its own turn and no later one", async () => {
  const chat = await startChat(rove);
  model.fallback = (request) =>
    JSON.stringify(request.messages).includes("RUDE")
      ? { error: { status: 400, body: { code: "content_filter" } } }
      : "OK.";
  expect((await chat.ask("RUDE")).error).toContain("content filter");
  expect((await chat.ask("hello")).reason).toBe("answered");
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
