import { describe, expect, test } from "vitest";
import { describeModel } from "../../../activities/models/index.ts";
import { chunk } from "../../support/model-server.ts";
import { asEntry, faultOf, HI, KEY, serveRaw, sse, startProvider } from "./ask.ts";

const { server, model, ask, sent } = await startProvider("openai");
const DONE = "data: [DONE]\n\n";
const pwd = { name: "shell", arguments: '{"command":"pwd"}' };

describe("streamed calls", () => {
  const fragments = [
    { id: "x", function: { name: "shell", arguments: '{"command":' } },
    { function: { arguments: '"pwd"}' } },
    { id: "y", function: { name: "shell", arguments: '{"command":"id"}' } },
  ];
  const named = (fragment) => ({ ...fragment, function: { ...fragment.function, name: "shell" } });

  test.each([
    ["no index", fragments],
    ["index 0 on each", fragments.map((each) => ({ ...each, index: 0 }))],
    ["no index and no id", fragments.map(({ id: _, ...each }) => each)],
    ["one id for all", fragments.map((each) => ({ ...each, id: "x", index: 0 }))],
    ["a new id on each fragment", fragments.map((each, id) => ({ ...each, id, index: "0" }))],
    ["the name on every fragment", fragments.map(named)],
    [
      "a closing fragment that repeats id and name",
      [...fragments, { id: "y", function: { name: "shell", arguments: "" } }],
    ],
    ["empty fragments", [null, ...fragments, { index: 5, id: null, function: null }]],
    [
      "interleaved fragments",
      [
        { ...fragments[0], index: 0 },
        { ...fragments[2], index: 1 },
        { ...fragments[1], index: 0 },
      ],
    ],
    [
      "arguments as an object",
      [
        ...fragments.slice(0, 2),
        { id: "y", function: { name: "shell", arguments: { command: "id" } } },
      ],
    ],
  ])("are told apart with %s", async (_, parts) => {
    const usage = { choices: [], usage: { prompt_tokens: 7, completion_tokens: 3 } };
    server.script({ chunks: [...parts.map((part) => chunk({ tool_calls: [part] })), usage] });
    expect(await ask()).toMatchObject({
      calls: [
        { tool: "shell", arguments: '{"command":"pwd"}', cutOff: false },
        { tool: "shell", arguments: '{"command":"id"}', cutOff: false },
      ],
      usage: { inputTokens: 7, outputTokens: 3 },
    });
  });
});

describe("a reply", () => {
  const said = { content: "Grüße", tool_calls: [{ id: "c", function: pwd }] };
  const whole = { choices: [{ message: said, finish_reason: "tool_calls" }] };
  const plain = sse(chunk(said, "tool_calls"));

  test.each([
    [
      "CRLF, a BOM and comments",
      `\uFEFF: waiting\n\n${plain}: more\n\n${DONE}`.replaceAll("\n", "\r\n"),
    ],
    ["no space after the colon", plain.replace("data: ", "data:")],
    ["no closing blank line", plain.trimEnd()],
    ["pings and empty events", `event: ping\ndata: 12:00\n\ndata:\n\ndata: null\n\n${plain}`],
    ["message for delta", sse(whole)],
    ["a last message that repeats the deltas", sse(chunk(said), whole)],
    ["one whole body", JSON.stringify(whole, null, 2)],
    ["a whole body with no finish reason", JSON.stringify({ choices: [{ message: said }] })],
    [
      "the legacy function_call",
      sse(
        chunk({ content: "Grüße", function_call: { name: "shell" } }),
        chunk({ function_call: { arguments: pwd.arguments } }, "function_call"),
      ),
    ],
    [
      "content in parts",
      sse(
        chunk(
          { ...said, content: ["Grü", { type: "text", text: "ße" }, { type: "reference" }] },
          "stop",
        ),
      ),
    ],
    [
      "null and odd fields",
      sse(
        { choices: null, error: null, usage: "none" },
        { choices: [null], error: {} },
        chunk(
          {
            role: null,
            content: null,
            tool_calls: null,
            reasoning: {},
            function_call: { name: "", arguments: "" },
          },
          "",
        ),
        chunk(said, "eos"),
      ),
    ],
  ])("is read with %s", async (_, body) => {
    expect(await ask(await serveRaw(body, { cuts: [1], type: "application/json" }))).toEqual({
      text: "Grüße",
      reasoning: "",
      calls: [{ tool: "shell", arguments: pwd.arguments, cutOff: false }],
      ending: "complete",
    });
  });

  const counts = { prompt_tokens: 100, completion_tokens: 10 };
  const reasoned = { completion_tokens_details: { reasoning_tokens: 8 } };

  test.each([
    [
      {
        usage: { ...counts, prompt_tokens_details: { cached_tokens: 60, cache_write_tokens: 30 } },
      },
      { cacheReadTokens: 60, cacheWriteTokens: 30 },
    ],
    [{ usage: { ...counts, prompt_cache_hit_tokens: 64 } }, { cacheReadTokens: 64 }],
    [{ usage: { ...counts, ...reasoned, total_tokens: 110 } }, {}],
    [{ usage: { ...counts, ...reasoned, total_tokens: 118 } }, { extraOutputTokens: 8 }],
    [{ x_groq: { usage: counts } }, {}],
    [{ choices: [{ usage: counts }] }, {}],
  ])("is counted from %j", async (last, more) => {
    server.script({ chunks: [last, { usage: { prompt_tokens: 0, completion_tokens: 0 } }] });
    expect((await ask()).usage).toEqual({ inputTokens: 100, outputTokens: 10, ...more });
  });

  test.each([
    ["content_filter", "filtered", true],
    ["model_length", "length", false],
    ["insufficient_system_resource", "complete", true],
    ["error", "complete", true],
  ])("that finishes with %s is %s", async (finishReason, ending, cutOff) => {
    server.script({ calls: [pwd], finishReason });
    expect(await ask()).toMatchObject({ ending, calls: [{ cutOff }] });
  });

  test("whose calls cannot be read is a fault, not a reply without them", async () => {
    server.script({ chunks: [chunk({ tool_calls: "shell" }, "stop")] });
    await expect(ask()).rejects.toThrow("could not read");
  });
});

describe("a request", () => {
  test("gives opaque fields back to the provider that sent them, and to no other", async () => {
    const call = { id: "c", function: pwd, extra_content: { sig: "s1" } };
    const details = [
      { type: "reasoning.text", text: "a" },
      { type: "reasoning.text", text: "b", signature: "s2" },
      { type: "reasoning.text", text: "c", signature: "s3" },
      { type: "reasoning.encrypted", data: "s4" },
      { type: "reasoning.encrypted", data: "s5" },
    ];
    server.script({
      chunks: [
        chunk({ reasoning_content: "r1" }),
        ...details.map((detail) => chunk({ reasoning_details: [detail] })),
        chunk({ tool_calls: [call], extra_content: { sig: "s6" } }, "stop"),
      ],
    });
    const history = [HI, asEntry(await ask())];
    await ask({}, { history });
    expect(sent().messages[2]).toMatchObject({
      reasoning_content: "r1",
      reasoning_details: [{ ...details[1], text: "ab" }, ...details.slice(2)],
      extra_content: { sig: "s6" },
      tool_calls: [{ extra_content: { sig: "s1" } }],
    });
    await faultOf(ask({ model: "another" }, { history }));
    expect(server.bodies.at(-1)).not.toMatch(/"r1"|"s\d"/);
  });

  test("has an output limit only if the model has one", async () => {
    await ask();
    await ask({ maxOutputTokens: 500 });
    expect([Object.keys(sent(0)), sent(1).max_tokens]).toEqual([
      ["model", "stream", "stream_options", "messages"],
      500,
    ]);
  });

  test.each([
    ["/openai/v1", "/openai/v1/chat/completions", [`Bearer ${KEY}`, undefined]],
    [
      "/openai/deployments/gpt?api-version=2024-10-21",
      "/openai/deployments/gpt/chat/completions?api-version=2024-10-21",
      [undefined, KEY],
    ],
  ])("to Azure's %s goes to %s", async (base, path, keys) => {
    const { baseUrl, received } = await serveRaw(DONE);
    await ask({ baseUrl: baseUrl + base });
    const [{ url, headers }] = received;
    expect([url, headers.authorization, headers["api-key"]]).toEqual([path, ...keys]);
  });
});

describe("a provider's quirk", () => {
  const foreign = asEntry({ text: "", calls: [{ tool: "shell", arguments: "{}" }] });
  const replies = ({ messages }) => messages.filter(({ role }) => role === "assistant");
  const QUIRKS = {
    "refusing stream_options": {
      refuses: (request) => request.stream_options,
      error: {
        status: 422,
        raw: {
          object: "error",
          message: { detail: [{ type: "extra_forbidden", loc: ["body", "stream_options"] }] },
        },
      },
    },
    "refusing max_tokens": {
      refuses: (request) => request.max_tokens || request.max_completion_tokens !== 500,
      error: {
        status: 400,
        body: {
          message: "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
        },
      },
    },
    "demanding reasoning": {
      refuses: (request) => replies(request).some((reply) => !reply.reasoning_content),
      error: {
        status: 400,
        body: {
          message: "The `reasoning_content` in the thinking mode must be passed back to the API.",
        },
      },
    },
    "demanding a signature": {
      refuses: (request) =>
        !replies(request)[0].tool_calls[0].extra_content?.google.thought_signature,
      error: {
        status: 400,
        raw: [
          {
            error: {
              code: 400,
              message: "Function call is missing a thought_signature in functionCall parts.",
            },
          },
        ],
      },
    },
  };

  test.each([...Object.keys(QUIRKS).map((name) => [[name]]), [Object.keys(QUIRKS)]])(
    "of %j is met once, and remembered",
    async (names) => {
      const provider = await startProvider("openai");
      provider.server.fallback = (request) =>
        names.map((name) => QUIRKS[name]).find(({ refuses }) => refuses(request)) ?? "OK.";
      for (const requests of [names.length + 1, names.length + 2]) {
        expect(
          (await provider.ask({ maxOutputTokens: 500 }, { history: [HI, foreign, HI] })).text,
        ).toBe("OK.");
        expect(provider.server.requests).toHaveLength(requests);
      }
    },
  );

  test("of refusing its own reasoning is met too", async () => {
    const provider = await startProvider("openai");
    provider.server.script(
      { reasoning: "r1", text: "A" },
      { error: { status: 400, body: { message: "property 'reasoning_content' is unsupported" } } },
    );
    await provider.ask({}, { history: [HI, asEntry(await provider.ask()), HI] });
    expect(provider.server.bodies.map((body) => body.includes('"r1"'))).toEqual([
      false,
      true,
      false,
    ]);
  });

  test("is not remembered if adjusting did not help", async () => {
    server.script(QUIRKS["refusing stream_options"], QUIRKS["refusing stream_options"]);
    await expect(ask()).rejects.toThrow("status 422");
    await ask();
    expect(server.requests.map((request) => "stream_options" in request)).toEqual([
      true,
      false,
      true,
    ]);
  });

  test("is not seen in a limit that is merely too large", async () => {
    server.script({
      error: {
        status: 400,
        body: { message: "max_tokens is too large: 99999. This model supports at most 4096." },
      },
    });
    await expect(ask({ maxOutputTokens: 99_999 })).rejects.toThrow("status 400");
    expect(server.requests).toHaveLength(1);
  });
});

describe("a fault", () => {
  test.each([
    [[{ error: { code: 400, message: "API key not valid." } }], "rejected the API key"],
    [{ detail: "Unknown field" }, "said: Unknown field"],
    [{ error: "plain words" }, "said: plain words"],
    [{ object: "error", message: "flat" }, "said: flat"],
    [{ odd: true }, 'said: {"odd":true}'],
    [
      { error: { message: "Provider returned error", metadata: { raw: "prompt is too long" } } },
      "too long for the model",
    ],
  ])("is read from the body %j", async (raw, words) => {
    server.script({ error: { status: 400, raw } });
    expect((await faultOf(ask())).sentence([])).toContain(words);
  });

  test.each([
    JSON.stringify({ error: { message: "Gone" } }),
    JSON.stringify([{ error: { message: "Gone" } }]),
    sse({ object: "error", message: "Gone" }),
    sse({ choices: [{ finish_reason: "error", error: { message: "Gone" } }] }),
    sse({ x_groq: { error: "Gone" } }),
    "event: error\ndata: Gone\n\n",
  ])("is found inside a 200 of %j", async (body) => {
    expect((await faultOf(ask(await serveRaw(body)))).sentence([])).toMatch(/said: Gone$/);
  });

  test.each([
    ["unknown variant `image_url`, expected `text`", "images"],
    ["messages[1].content must be a string", "images"],
    ["llava-vision is not a multimodal model", "images"],
    ["model llava-vision not found", "lasting"],
    ["The text and images exceed the context length", "context"],
  ])("that says %j of a request with an image is %s", async (message, kind) => {
    const raw = await serveRaw({ error: { message } }, { status: 400 });
    const history = [{ ...HI, images: [{ mediaType: "image/png", base64: "aGk=" }] }];
    await expect(ask({ ...raw, model: "llava-vision" }, { history })).rejects.toMatchObject({
      kind,
    });
  });
});

test.each([
  [
    {
      context_length: 8000,
      architecture: { input_modalities: ["text", "image"] },
      top_provider: { max_completion_tokens: 8000 },
    },
    { images: true },
  ],
  [{ max_model_len: 8000 }, {}],
  [{ context_window: 8000, max_completion_tokens: 4000 }, {}],
  [
    {
      id: "dated",
      aliases: ["scripted"],
      max_context_length: 8000,
      capabilities: { vision: false },
    },
    { images: false },
  ],
  [
    {
      meta: { n_ctx: 8000, n_ctx_train: 128_000 },
      capabilities: ["multimodal"],
      context_length: null,
    },
    { images: true },
  ],
])("a model listed as %j has its window read", async (listed, more) => {
  const raw = await serveRaw({
    data: [null, { id: "other", context_length: 2000 }, { id: "scripted", ...listed }],
  });
  expect(await describeModel({ ...model, ...raw })).toStrictEqual({ contextTokens: 8000, ...more });
  expect(await describeModel({ ...model, ...raw, model: "unlisted" })).toStrictEqual({});
});
