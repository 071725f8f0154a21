import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { setImmediate as tick } from "node:timers/promises";
import * as fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { openai } from "../../activities/models/openai.ts";
import { fitHistory } from "../../core/history.ts";
import { chunk, silence, startModelServer } from "../support/model-server.ts";
import { cleanups, freePort } from "../support/rove.ts";

const server = await startModelServer({ apiKey: "the-real-key" });
cleanups.push(server.close);
const connection = {
  name: "main",
  kind: "openai",
  baseUrl: server.baseUrl,
  model: "scripted",
  apiKey: "the-real-key",
};

async function ask(changes = {}, request = {}) {
  const said = { text: "", reasoning: "" };
  const reply = await openai(
    { ...connection, ...changes },
    {
      instructions: "Be brief.",
      history: [{ role: "user", text: "Hi" }],
      tools: [],
      idleMs: 60_000,
      signal: new AbortController().signal,
      onText: (part, piece) => {
        said[part] += piece;
      },
      ...request,
    },
  );
  return { ...reply, ...said };
}

/** Serves these bytes as they are, cut at the given sizes. */
async function serveRaw(body: string, { cuts = [1 << 20], type = "text/event-stream" } = {}) {
  const bytes = Buffer.from(body);
  const raw = createServer(async (_request, response) => {
    response.writeHead(200, { "content-type": type });
    for (let at = 0, turn = 0; at < bytes.length; turn++) {
      const end = at + cuts[turn % cuts.length];
      response.write(bytes.subarray(at, end));
      at = end;
      await tick();
    }
    response.end();
  }).listen(0, "127.0.0.1");
  await once(raw, "listening");
  cleanups.push(async () => raw.close().closeAllConnections());
  return { baseUrl: `http://127.0.0.1:${raw.address().port}` };
}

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
    ["the name on every fragment", fragments.map(named)],
    [
      "a closing fragment that repeats id and name",
      [...fragments, { id: "y", function: { name: "shell", arguments: "" } }],
    ],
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

describe("a request", () => {
  test("carries its own key and nothing from the environment", async () => {
    vi.stubEnv("OPENAI_ORG_ID", "org-leak");
    vi.stubEnv("OPENAI_API_KEY", "key-leak");
    vi.stubEnv("OPENAI_CUSTOM_HEADERS", "X-Private: header-leak");
    await ask();
    await expect(ask({ apiKey: "" })).rejects.toThrow("API key");
    vi.unstubAllEnvs();
    const [keyed, keyless] = server.requests.slice(-2).map(({ headers }) => headers);
    expect([keyed.authorization, keyless.authorization]).toEqual([
      "Bearer the-real-key",
      undefined,
    ]);
    expect(JSON.stringify([keyed, keyless])).not.toContain("leak");
  });

  test("gives opaque fields back to the provider that sent them, and to no other", async () => {
    const call = {
      id: "c",
      function: { name: "shell", arguments: "{}" },
      extra_content: { sig: "s1" },
    };
    server.script({
      chunks: [chunk({ reasoning_content: "r1" }), chunk({ tool_calls: [call] }, "stop")],
    });
    const { opaque } = await ask();
    const calls = [
      { id: "1", tool: "shell", input: {}, outcome: { status: "succeeded", output: "" } },
    ];
    const replay = async (changes) => {
      const reply = { role: "assistant", text: "", calls, opaque };
      await ask(changes, { history: [{ role: "user", text: "Hi" }, reply] }).catch(() => {});
      return server.requests.at(-1).messages[2];
    };
    expect(await replay({})).toMatchObject({
      reasoning_content: "r1",
      tool_calls: [{ extra_content: { sig: "s1" } }],
    });
    expect(JSON.stringify(await replay({ model: "another" }))).not.toMatch(/"r1"|"s1"/);
  });

  test("is well formed for any history, cut anywhere", async () => {
    const text = fc.string({ unit: "grapheme" }).map((rest) => `a${rest}`);
    const call = fc.record({
      id: fc.uuid().map(() => crypto.randomUUID()),
      tool: fc.string({ unit: "grapheme" }),
      input: fc.dictionary(text, text),
      outcome: fc.record({ status: fc.constantFrom("succeeded", "denied"), output: fc.string() }),
    });
    const entry = fc.oneof(
      fc.record({ role: fc.constant("user"), text }),
      fc.record({ role: fc.constant("assistant"), text, calls: fc.array(call, { maxLength: 3 }) }),
    );
    await fc.assert(
      fc.property(fc.array(entry), fc.nat(2000), async (entries, size) => {
        const history = fitHistory([{ role: "user", text: "Hi" }, ...entries], size);
        expect((await ask({}, { history })).text).toBe("OK.");
        const roles = server.requests
          .at(-1)
          .messages.map(({ role }) => role)
          .join(" ");
        expect(roles).toMatch(/^system user/);
        expect(roles).not.toMatch(/user user|tool user|assistant assistant/);
      }),
    );
  });
});

describe("a fault", () => {
  test.each([
    [400, { message: "API key not valid. Please pass a valid API key." }, "lasting", "valid key"],
    [400, { message: "Invalid model: nope" }, "lasting", "no model"],
    [400, { message: "This model's maximum context length is 8192 tokens" }, "context", "too long"],
    [400, { message: "Unsupported parameter" }, "lasting", "Unsupported parameter"],
    [400, { message: "This model's maximum prompt length is 131072" }, "context", "too long"],
    [400, { message: "Range of input length should be [1, 30720]" }, "context", "too long"],
    [400, { message: "Prompt exceeds max length" }, "context", "too long"],
    [402, {}, "lasting", "quota"],
    [403, {}, "lasting", "permissions"],
    [429, { code: "credit_balance_exhausted" }, "lasting", "quota"],
    [429, { code: "project_spend_limit_exceeded" }, "lasting", "quota"],
    [429, { message: "Too many tokens per minute" }, "passing", "rate"],
    [500, {}, "passing", "status 500"],
    [307, {}, "lasting", "redirects"],
  ])("with status %i and %j is %s", async (status, body, kind, words) => {
    const before = server.requests.length;
    server.script({
      error: { status, body, headers: { location: `${server.baseUrl}/chat/completions` } },
    });
    const error = await ask().catch((thrown) => thrown);
    expect([error.kind, error.sentence([])]).toEqual([kind, expect.stringContaining(words)]);
    expect(server.requests).toHaveLength(before + 1);
  });

  test.each([
    [[{ error: { code: 400, message: "API key not valid." } }], "rejected the API key"],
    [{ detail: "Unknown field" }, "said: Unknown field"],
    [{ error: "plain words" }, "said: plain words"],
    [{ object: "error", message: "flat" }, "said: flat"],
    [{ odd: true }, 'said: {"odd":true}'],
  ])("is read from the body %j", async (raw, words) => {
    server.script({ error: { status: 400, raw } });
    expect((await ask().catch((thrown) => thrown)).sentence([])).toContain(words);
  });

  test("keeps the provider's Retry-After, and masks a key that it quotes", async () => {
    server.script({
      error: {
        status: 429,
        body: { message: "slow down, the-real-key" },
        headers: { "retry-after": "7" },
      },
    });
    const error = await ask().catch((thrown) => thrown);
    expect(error.retryAfterMs).toBe(7000);
    expect(error.sentence(["the-real-key"])).toMatch(/slow down, \[secret\]$/);
  });

  test("is found in silence, a closed port, a web page and a broken stream", async () => {
    server.script({ text: ["alpha", silence] });
    await expect(ask({}, { idleMs: 100 })).rejects.toMatchObject({ kind: "passing" });
    await expect(ask({ baseUrl: `http://127.0.0.1:${await freePort()}` })).rejects.toThrow(
      "could not reach",
    );
    await expect(ask(await serveRaw("<p>Hello", { type: "text/html" }))).rejects.toThrow(
      "Check the address",
    );
    await expect(ask(await serveRaw("data: {not json\n\n"))).rejects.toThrow("could not read");
  });
});

const folder = process.env.ROVE_TEST_STREAMS;

test.skipIf(!folder)(
  "recordings of real providers assemble as expected, however their bytes are cut",
  async () => {
    const all = Object.entries(JSON.parse(readFileSync(join(folder, "expected.json"), "utf8")));
    const recordings = all.filter(([, { format }]) => format === "chat-completions");
    expect(recordings.length).toBeGreaterThan(0);
    for (const [path, expected] of recordings) {
      const events = readFileSync(join(folder, path), "utf8")
        .trim()
        .split("\n")
        .map((line) => `data: ${line}\n\n`);
      if (path.includes("groq-midstream")) events.push(`event: error\n${events.pop()}`);
      else events.push("data: [DONE]\n\n");
      const cuts = await fc.sample(fc.integer({ min: 1, max: 400 }), { numRuns: 20 });
      const asked = ask(await serveRaw(events.join(""), { cuts }));
      if (expected.error) {
        expect((await asked.catch((error) => error)).sentence([]), path).toContain(
          expected.error.message.slice(0, 50),
        );
        continue;
      }
      const { inputTokens, outputTokens } = expected.usage;
      expect(await asked, path).toMatchObject({
        text: expected.refusal ?? expected.text,
        reasoning: expected.reasoning,
        usage: { inputTokens, outputTokens },
        calls: expected.toolCalls.map((call) => ({
          tool: call.name,
          arguments: call.rawArguments,
          cutOff: Boolean(call.argumentsInvalid),
        })),
      });
    }
  },
);
