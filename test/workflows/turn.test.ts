import { describe, expect, test } from "vitest";
import { approve, deny, startChat, watch } from "../support/chat.ts";
import { command, mark, silence } from "../support/model-server.ts";
import { eventually, startRove } from "../support/rove.ts";
import { connectTemporal } from "../support/temporal.ts";

const rove = await startRove({ env: { ROVE_STEP_BUDGET: "3" } });
const temporal = await connectTemporal();
const { api, model } = rove;

const lastRequest = () => model.requests.at(-1)?.messages.slice(1) ?? [];
const toldResults = () =>
  lastRequest().flatMap(({ role, content }) => (role === "tool" ? [content] : []));

describe("a turn", () => {
  test("asks, waits for approval, runs the command and answers", async () => {
    const chat = await startChat(rove);
    const viewer = await watch(api, chat.id);
    model.script({ text: "Let me look.", calls: [command("echo 42% free")] }, "It is 42% free.");
    const turnId = await chat.send("How much disk space is free?");

    const approval = await chat.nextApproval();
    expect(approval).toMatchObject({ tool: "run_command", input: { command: "echo 42% free" } });
    expect(Date.parse(approval.expiresAt) - Date.parse(approval.createdAt)).toBeCloseTo(
      900_000,
      -4,
    );
    expect((await api.call("listApprovals", { query: { status: "pending" } })).items).toEqual([
      approval,
    ]);
    await approve(api, approval);

    expect(await chat.finished(turnId)).toMatchObject({
      reason: "answered",
      usage: { inputTokens: 40, outputTokens: 10 },
    });
    expect((await chat.events()).map(({ seq, type }) => `${seq} ${type}`)).toEqual([
      "1 message.added",
      "2 message.added",
      "3 approval.changed",
      "4 approval.changed",
      "5 tool.started",
      "6 tool.finished",
      "7 message.added",
      "8 turn.finished",
    ]);
    expect(toldResults()).toEqual(["<untrusted>\n42% free\n</untrusted>"]);
    await eventually(() => expect(viewer.text()).toBe("Let me look.It is 42% free."));
  });

  test("sends Rove's and the company's instructions first", async () => {
    await api.call("setInstructions", { body: { text: "Answer in Latin." } });
    await (await startChat(rove)).ask("Hi");
    expect(model.requests[0]?.messages[0]).toEqual({
      role: "system",
      content: expect.stringMatching(/^You are Rove.*Answer in Latin\.\n\n/s),
    });
  });

  test("runs after the one before it, while other conversations go on", async () => {
    const [slow, other] = [await startChat(rove), await startChat(rove)];
    const gate = Promise.withResolvers();
    model.fallback = ({ messages }) => `re ${messages.at(-1)?.content}`;
    model.script({ text: ["re 1", gate.promise] });
    await slow.send("1");
    await eventually(() => expect(model.requests).toHaveLength(1));
    await slow.send("2");
    const last = await slow.send("3");

    expect((await other.ask("x")).reason).toBe("answered");
    expect(await slow.answers()).toEqual([]);
    gate.resolve(undefined);
    await slow.finished(last);
    expect(lastRequest().map(({ content }) => content)).toEqual(["1", "re 1", "2", "re 2", "3"]);
  });

  test("is the same turn for a repeated requestId, even in a race", async () => {
    const chat = await startChat(rove);
    const send = () =>
      api.call("sendMessage", { params: chat.params, body: { text: "Once", requestId: "r1" } });
    const [first, ...rest] = await Promise.all([send(), send(), send()]);
    await chat.finished(first.turnId);
    expect([...rest, await send()]).toEqual([first, first, first]);
    expect(model.requests).toHaveLength(1);
  });

  test("ends at its step budget with every call answered, and can be continued", async () => {
    const chat = await startChat(rove);
    model.script({ calls: [mark("1")] }, { calls: [mark("2")] }, { calls: [mark("3")] }, "Done.");
    const turnId = await chat.send("Go");
    for (let step = 0; step < 3; step++) await approve(api, await chat.nextApproval());
    expect((await chat.finished(turnId)).reason).toBe("limit");
    expect(model.requests).toHaveLength(3);

    const resumed = await api.call("resumeTurn", { params: chat.params });
    expect((await chat.finished(resumed.turnId)).reason).toBe("answered");
    expect(await rove.marks(chat.id)).toEqual(["1", "2", "3"]);
    await expect(api.call("resumeTurn", { params: chat.params })).rejects.toMatchObject({
      status: 409,
    });
  });
});

describe("several calls in one reply", () => {
  test("are decided one by one, and the model is told the truth about each", async () => {
    const chat = await startChat(rove);
    model.script({ calls: [mark("a"), mark("b"), command("echo oops >&2; exit 3")] });
    const turnId = await chat.send("Go");
    const [a, b, c] = await chat.pending(3);
    await approve(api, c);

    await deny(api, b, "Not on a Friday");
    await approve(api, a);

    await chat.finished(turnId);
    expect(await rove.marks(chat.id)).toEqual(["a"]);
    expect(toldResults()).toEqual([
      "(no output)",
      "[denied] Not run: denied by Admin. Reason: Not on a Friday",
      "[failed] <untrusted>\noops\n[exit code 3]\n</untrusted>",
    ]);
  });

  test("run one at a time and in the model's order, whichever is approved first", async () => {
    const chat = await startChat(rove);
    const slow = (label: string) =>
      command(`echo ${label} >> marks.txt; sleep 0.3; echo ${label} >> marks.txt`);
    model.script({ calls: [slow("a"), slow("b")] });
    const turnId = await chat.send("Go");
    const [first, second] = await chat.pending(2);
    await approve(api, second);
    await eventually(() => temporal.workflow.getHandle(`approval-${second.id}`).result());
    await approve(api, first);
    await chat.finished(turnId);
    expect(await rove.marks(chat.id)).toEqual(["a", "a", "b", "b"]);
  });

  test.each([
    ["in two steps", [[{ ...mark("a"), id: "c0" }], [{ ...mark("b"), id: "c0" }]]],
    [
      "in one step",
      [
        [
          { ...mark("a"), id: "c0" },
          { ...mark("b"), id: "c0" },
        ],
      ],
    ],
    [
      "missing",
      [
        [
          { ...mark("a"), id: null },
          { ...mark("b"), id: null },
        ],
      ],
    ],
  ])(
    "get their own approvals when the provider's id is the same or absent: %s",
    async (_, steps) => {
      const chat = await startChat(rove);
      model.script(...steps.map((calls) => ({ calls })));
      const turnId = await chat.send("Go");
      for (const calls of steps) {
        for (const approval of await chat.pending(calls.length)) await approve(api, approval);
      }
      expect((await chat.finished(turnId)).reason).toBe("answered");
      expect(await rove.marks(chat.id)).toEqual(["a", "b"]);
      expect(new Set((await chat.eventsOf("tool.finished")).map(({ callId }) => callId)).size).toBe(
        2,
      );
    },
  );
});

describe("Stop", () => {
  test("keeps the text received so far", async () => {
    const chat = await startChat(rove);
    const viewer = await watch(api, chat.id);
    model.script({ text: ["The first ", "half.", silence] });
    const turnId = await chat.send("Go");
    await eventually(() => expect(viewer.text()).toBe("The first half."));
    await chat.stop();
    expect((await chat.finished(turnId)).reason).toBe("cancelled");
    expect(await chat.answers()).toEqual(["The first half."]);
    await chat.ask("hello");
    expect(lastRequest().map(({ content }) => content)).toEqual(["Go", "The first half.", "hello"]);
  });

  test("cancels pending calls, and a message sent during the wait runs next", async () => {
    const chat = await startChat(rove);
    model.script({ calls: [mark("a"), mark("b")] });
    await chat.send("Go");
    const [first] = await chat.pending(2);
    const next = await chat.send("hello");
    await chat.stop();

    expect((await chat.finished(next)).reason).toBe("answered");
    expect((await chat.results()).map(({ status }) => status)).toEqual(["cancelled", "cancelled"]);
    expect(toldResults()).toHaveLength(2);
    await expect(approve(api, first)).rejects.toMatchObject({ status: 409 });
    expect(await rove.marks(chat.id)).toEqual([]);
  });

  test("kills a running command, keeps its output, and starts no approved call after it", async () => {
    const chat = await startChat(rove);
    const viewer = await watch(api, chat.id);
    model.script({ calls: [command("echo begun; sleep 600", { timeoutSeconds: 900 }), mark("b")] });
    const turnId = await chat.send("Go");
    for (const approval of await chat.pending(2)) await approve(api, approval);
    await eventually(() => expect(viewer.text("tool.output")).toBe("begun\n"));
    await chat.stop();

    expect((await chat.finished(turnId)).reason).toBe("cancelled");
    expect(await chat.results()).toEqual([
      { status: "cancelled", output: "Not run: the turn was cancelled first." },
      {
        status: "cancelled",
        output: expect.stringMatching(/^begun\nCancelled: .* part of its work/),
      },
    ]);
    expect(await rove.marks(chat.id)).toEqual([]);
  });

  test("pressed twice for one turn leaves the next one alone", async () => {
    const chat = await startChat(rove);
    model.fallback = { calls: [mark("a")] };
    const [first, second] = [await chat.send("1"), await chat.send("2")];
    expect([await chat.stop(first), await chat.stop(first)]).toEqual([
      { turnId: first },
      { turnId: null },
    ]);
    expect((await chat.nextApproval()).turnId).toBe(second);
    await chat.stop();
  });

  test("does nothing when no turn is running", async () => {
    const chat = await startChat(rove);
    expect(await chat.stop()).toEqual({ turnId: null });
    expect((await chat.ask("Hi")).reason).toBe("answered");
  });
});

describe("a call that cannot be run becomes a result that the model can read", () => {
  const cut = { name: "run_command", arguments: '{"command":"touch build/ca' };
  const nested = `{"command":${"[".repeat(50_000)}${"]".repeat(50_000)}}`;

  test.each([
    [
      "an unknown tool",
      { calls: [{ name: "rm everything!\0", arguments: {} }] },
      "Unknown tool. Find the right one with list_tools",
    ],
    ["no name", { calls: [{ name: "", arguments: "{}" }] }, "Unknown tool"],
    [
      "a missing argument",
      { calls: [{ name: "run_command", arguments: "null" }] },
      "command: Invalid input",
    ],
    ["a wrong type", { calls: [command("ls", { timeoutSeconds: "soon" })] }, "timeoutSeconds: "],
    ["an unknown argument", { calls: [command("ls", { cwd: "/" })] }, 'Unrecognized key: "cwd"'],
    ["an array", { calls: [{ name: "run_command", arguments: "[1]" }] }, "one valid JSON object"],
    [
      "deep nesting",
      { calls: [{ name: "run_command", arguments: nested }] },
      "one valid JSON object",
    ],
    ["a NUL byte", { calls: [command("touch a\0b")] }, "NUL byte"],
    ["half a character", { calls: [command("touch \ud83d")] }, "half a character"],
    ["an oversized command", { calls: [command("é".repeat(60_000))] }, "Longer than 100000 bytes"],
    ["arguments cut at the token limit", { calls: [cut], finishReason: "length" }, "cut off"],
    ["arguments cut by a closed connection", { calls: [cut], finishReason: null }, "cut off"],
  ])("%s", async (_, reply, sentence) => {
    const chat = await startChat(rove);
    model.script(reply);
    expect((await chat.ask("Go")).reason).toBe("answered");
    expect(await chat.results()).toEqual([
      { status: "failed", output: expect.stringContaining(sentence) },
    ]);
    expect(toldResults()).toEqual([expect.stringContaining(sentence)]);
    expect(await chat.eventsOf("approval.changed")).toEqual([]);
    expect((await chat.ask("hello")).reason).toBe("answered");
  });
});

describe("the model's faults", () => {
  const outage = { error: { status: 503, headers: { "retry-after": "0" } } };

  test("are retried while they may pass, and half a reply is taken back", async () => {
    const chat = await startChat(rove);
    const viewer = await watch(api, chat.id);
    const gate = Promise.withResolvers();
    model.script(outage, { text: ["alpha", gate.promise], finishReason: null }, "alpha beta");
    const turnId = await chat.send("Go");
    await eventually(() => expect(viewer.text()).toBe("alpha"));
    gate.resolve(undefined);
    expect((await chat.finished(turnId)).reason).toBe("answered");
    expect(await chat.answers()).toEqual(["alpha beta"]);
    await eventually(() => expect(viewer.text()).toBe("alpha beta"));
  });

  test("end the turn after five tries, and Retry then repeats no tool", async () => {
    const chat = await startChat(rove);
    model.script({ calls: [mark("a")] }, ...Array(5).fill(outage), "Recovered.");
    expect(await chat.askAndApprove()).toMatchObject({
      reason: "failed",
      error: expect.stringContaining("status 503"),
    });
    expect(model.requests).toHaveLength(6);

    await chat.finished((await api.call("resumeTurn", { params: chat.params })).turnId);
    expect(await chat.answers()).toEqual(["Recovered."]);
    expect(lastRequest().map(({ role }) => role)).toEqual(["user", "assistant", "tool"]);
    expect(await rove.marks(chat.id)).toEqual(["a"]);
  });

  test.each([
    [401, { code: "invalid_api_key" }, "enter a valid key"],
    [404, { code: "model_not_found" }, 'no model "scripted"'],
    [429, { type: "insufficient_quota" }, "quota"],
  ])(
    "that need a person (%i) end the turn at once and say what to fix",
    async (status, body, fix) => {
      model.script({ error: { status, body } });
      expect(await (await startChat(rove)).ask("Go")).toMatchObject({
        reason: "failed",
        error: expect.stringContaining(fix),
      });
      expect(model.requests).toHaveLength(1);
    },
  );

  test("include an answer that is cut off or empty", async () => {
    const chat = await startChat(rove);
    model.script({ text: "Half an", finishReason: "length" }, " \n");
    expect((await chat.ask("Go")).error).toContain("cut off");
    const resumed = await api.call("resumeTurn", { params: chat.params });
    expect((await chat.finished(resumed.turnId)).error).toContain("empty reply");
    expect(await chat.answers()).toEqual(["Half an", " \n"]);
    expect((await chat.ask("hello")).reason).toBe("answered");
  });
});
