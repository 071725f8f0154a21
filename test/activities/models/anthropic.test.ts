import Anthropic from "@anthropic-ai/sdk";
import { expect, test } from "vitest";
import { describeModel } from "../../../activities/models/index.ts";
import { asEntry, faultOf, HI, serveRaw, startProvider } from "./ask.ts";

const { server, model, ask, sent } = await startProvider("anthropic");
const pwd = { name: "shell", arguments: { command: "pwd" } };
const refusal = (message: string) => ({ error: { status: 400, body: { message } } });
const block = (index: number, content_block: object, ...deltas: object[]) => [
  { type: "content_block_start", index, content_block },
  ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
  { type: "content_block_stop", index },
];
const end = (stop_reason: string, usage = { output_tokens: 5 }) => ({
  type: "message_delta",
  delta: { stop_reason },
  usage,
});

test("a request names the SDK's version, has an output limit, and asks for caching", async () => {
  await ask();
  await ask({ maxOutputTokens: 500 });
  expect(sent(0)).toEqual({
    model: "scripted",
    stream: true,
    max_tokens: 32_000,
    cache_control: { type: "ephemeral" },
    system: [{ type: "text", text: "Be brief.", cache_control: { type: "ephemeral" } }],
    messages: [{ role: "user", content: [{ type: "text", text: "Hi" }] }],
  });
  expect(sent(1).max_tokens).toBe(500);

  const { baseUrl: baseURL, received } = await serveRaw({ data: [] }, { type: "application/json" });
  await new Anthropic({ baseURL, apiKey: "unused" }).models.list();
  expect(server.requests[0].headers["anthropic-version"]).toBe(
    received[0].headers["anthropic-version"],
  );
});

test("a reply's blocks go back in their order, and a failed call is marked", async () => {
  server.script({
    chunks: [
      ...block(
        0,
        { type: "thinking", thinking: "" },
        { thinking: "a" },
        { thinking: "b" },
        { signature: "s1" },
      ),
      ...block(1, { type: "redacted_thinking", data: "s2" }),
      ...block(2, { type: "text", text: "" }, { text: "One." }),
      ...block(3, { type: "tool_use", name: "shell", input: {} }),
      ...block(4, { type: "thinking", thinking: "" }, { signature: "s3" }),
      { type: "a_new_event" },
      ...block(5, { type: "a_new_block" }, { text: "Not the answer." }),
      ...block(6, { type: "text", text: "Two." }),
      ...block(7, { type: "tool_use", name: "shell", input: { command: "id" } }),
      end("tool_use"),
    ],
  });
  const entry = asEntry(await ask());
  entry.calls[1].succeeded = false;
  await ask({}, { history: [HI, entry] });
  const [, reply, results] = sent().messages;
  expect(reply.content.map(({ id: _, ...rest }) => rest)).toEqual([
    { type: "thinking", thinking: "ab", signature: "s1" },
    { type: "redacted_thinking", data: "s2" },
    { type: "text", text: "One." },
    { type: "tool_use", name: "shell", input: {} },
    { type: "thinking", thinking: "", signature: "s3" },
    { type: "text", text: "Two." },
    { type: "tool_use", name: "shell", input: { command: "id" } },
  ]);
  expect(results.content.map(({ is_error }) => is_error)).toEqual([undefined, true]);
});

test.each([[[]], [[{ signature: "s1" }]]])(
  "thinking that the output limit ended after %j does not go back",
  async (more) => {
    server.script({
      text: "Well",
      chunks: [...block(1, { type: "thinking" }, { thinking: "a" }, ...more), end("max_tokens")],
    });
    await ask({}, { history: [HI, asEntry(await ask())] });
    expect(sent().messages[1].content).toEqual([{ type: "text", text: "Well" }]);
  },
);

test("thinking that a summary voided is left out from then on, and later thinking is not", async () => {
  server.script({ reasoning: "thought-1", calls: [pwd] }, { reasoning: "thought-2", calls: [pwd] });
  const history = [{ role: "user", text: "A summary." }, asEntry(await ask())];
  history.push(asEntry(await ask({}, { history })));
  await ask({}, { history });
  expect(server.bodies.map((body) => body.match(/thought-\d/g))).toEqual([
    null,
    ["thought-1"],
    null,
    ["thought-2"],
  ]);
});

test("thinking follows the profile", async () => {
  for (const reasoning of [undefined, false, true]) await ask({ reasoning });
  expect(server.requests.map(({ thinking }) => thinking?.type)).toEqual([
    undefined,
    "disabled",
    "adaptive",
  ]);
});

test("an older model gets a budget for thinking, where there is room and the turn began with it", async () => {
  const older = await startProvider("anthropic");
  older.server.script(refusal("adaptive thinking is not supported on this model"), {
    reasoning: "Hm",
    calls: [pwd],
  });
  const entry = asEntry(await older.ask({ reasoning: true }));
  await older.ask({ reasoning: true, maxOutputTokens: 4000 }, { history: [HI, entry] });
  await older.ask({ reasoning: true, maxOutputTokens: 1000 });
  await older.ask({ reasoning: true }, { history: [HI, { ...entry, opaque: undefined }] });
  expect(older.server.requests.slice(1).map(({ thinking }) => thinking)).toEqual([
    { type: "enabled", budget_tokens: 16_000 },
    { type: "enabled", budget_tokens: 2000 },
    undefined,
    undefined,
  ]);
});

test("a model that never thinks, or always does, is left to it", async () => {
  const never = await startProvider("anthropic", { reasoning: false });
  await never.ask({ reasoning: true });
  expect(never.server.requests.map(({ thinking }) => thinking?.type)).toEqual([
    "adaptive",
    "enabled",
    undefined,
  ]);

  const always = await startProvider("anthropic");
  always.server.script(
    refusal(
      '"thinking.type.disabled" is not supported for this model. Thinking defaults to adaptive mode.',
    ),
  );
  for (const reasoning of [false, true]) await always.ask({ reasoning });
  expect(always.server.requests.map(({ thinking }) => thinking?.type)).toEqual([
    "disabled",
    undefined,
    "adaptive",
  ]);
});

test("counts are cumulative, and input includes both caches", async () => {
  const usage = { inputTokens: 100, outputTokens: 9, cacheReadTokens: 60, cacheWriteTokens: 30 };
  const later = { input_tokens: 15, cache_read_input_tokens: null, output_tokens: 12 };
  server.script({ usage }, { usage, chunks: [end("end_turn"), end("end_turn", later)] });
  expect((await ask()).usage).toEqual(usage);
  expect((await ask()).usage).toEqual({ ...usage, inputTokens: 105, outputTokens: 12 });
});

test.each([
  ["end_turn", "complete", false],
  ["stop_sequence", "complete", false],
  ["tool_use", "complete", false],
  ["max_tokens", "length", false],
  ["model_context_window_exceeded", "length", false],
  ["pause_turn", "length", false],
  ["refusal", "filtered", true],
])("the stop reason %s is %s", async (finishReason, ending, cutOff) => {
  server.script({ calls: [pwd], finishReason });
  expect(await ask()).toMatchObject({ ending, calls: [{ cutOff }] });
});

test("a reply that failed its schema is discarded", async () => {
  server.script({ calls: [pwd], finishReason: "schema_enforcement_failed" });
  await expect(ask()).rejects.toMatchObject({ kind: "passing" });
});

test.each([
  ["overloaded_error", "passing", "status 529"],
  ["rate_limit_error", "passing", "rate"],
  ["invalid_request_error", "lasting", "status 400"],
])("%s in the middle of a stream is %s", async (type, kind, words) => {
  server.script({ calls: [pwd], chunks: [{ type: "error", error: { type, message: "No" } }] });
  const error = await faultOf(ask());
  expect([error.kind, error.message]).toEqual([kind, expect.stringContaining(words)]);
});

test("a whole message is read in place of a stream", async () => {
  const content = [
    { type: "text", text: "Hello" },
    { type: "tool_use", name: "shell", input: pwd.arguments },
  ];
  const raw = await serveRaw({
    content,
    stop_reason: "tool_use",
    usage: { input_tokens: 7, output_tokens: 3 },
  });
  expect(await ask(raw)).toMatchObject({
    text: "Hello",
    calls: [{ tool: "shell", arguments: '{"command":"pwd"}', cutOff: false }],
    usage: { inputTokens: 7, outputTokens: 3 },
  });
});

test("the Models API gives every ability", async () => {
  server.metadata = {
    contextTokens: 200_000,
    maxOutputTokens: 64_000,
    images: true,
    reasoning: true,
  };
  expect(await describeModel(model)).toEqual(server.metadata);
});
