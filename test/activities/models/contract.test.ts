/** What every protocol promises, tested on each through its strict stand-in. */
import * as fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { describeModel, testModel } from "../../../activities/models/index.ts";
import { ModelError } from "../../../activities/models/model.ts";
import { fitHistory } from "../../../core/history.ts";
import { ModelKind } from "../../../core/models.ts";
import { silence } from "../../support/model-server.ts";
import { freePort } from "../../support/rove.ts";
import { asEntry, faultOf, HI, KEY, SHELL, serveRaw, startProvider } from "./ask.ts";

const providers = await Promise.all(ModelKind.options.map((kind) => startProvider(kind)));
const pwd = { name: "shell", arguments: { command: "pwd" } };
const image = { mediaType: "image/png", base64: "aW1hZ2U=" };

// Begun here, so that the other tests run while these wait out their limit.
const mute = await serveRaw("", { after: "hang" });
const neverDescribed = Promise.all(
  providers.map(({ model }) => describeModel({ ...model, ...mute })),
);

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

describe.each(providers.map((provider) => [provider.model.kind, provider]))(
  "%s",
  (_, { server, model, ask }) => {
    describe("a reply", () => {
      test("has its reasoning, answer, calls and counts apart", async () => {
        server.script({
          reasoning: "Where am I?",
          text: "Let me look 👀",
          calls: [pwd, { name: "shell", arguments: { command: "id" } }],
          usage: { inputTokens: 70, outputTokens: 9 },
        });
        expect(await ask({}, { tools: [SHELL] })).toEqual({
          reasoning: "Where am I?",
          text: "Let me look 👀",
          calls: [
            { tool: "shell", arguments: '{"command":"pwd"}', cutOff: false },
            { tool: "shell", arguments: '{"command":"id"}', cutOff: false },
          ],
          usage: { inputTokens: 70, outputTokens: 9 },
          ending: "complete",
          opaque: expect.anything(),
        });
        expect(server.requests[0]).toMatchObject({
          messages: [
            { role: "system", content: "Be brief." },
            { role: "user", content: "Hi" },
          ],
          tools: [
            {
              function: {
                name: "shell",
                description: SHELL.description,
                parameters: SHELL.inputSchema,
              },
            },
          ],
        });
      });

      test("that is plain and uncounted has no usage and nothing opaque", async () => {
        server.script({ text: "OK.", usage: null });
        expect(await ask()).toEqual({ text: "OK.", reasoning: "", calls: [], ending: "complete" });
      });

      test("is passed on before it ends", async () => {
        const { promise, resolve } = Promise.withResolvers();
        server.script({ text: ["first", promise, "second"] });
        expect((await ask({}, { onText: resolve })).ending).toBe("complete");
      });

      test("that opens with think tags has them as its reasoning", async () => {
        server.script({ text: [..."\n<think>a < b</think>\n\nUse <think> tags."] });
        expect(await ask()).toMatchObject({ reasoning: "a < b", text: "Use <think> tags." });
      });

      test("that meets the output limit says so, and marks the call that it cut", async () => {
        server.script({
          calls: [pwd, { name: "shell", arguments: '{"command":"touch build/ca' }],
          finishReason: "length",
        });
        expect(await ask()).toMatchObject({
          ending: "length",
          calls: [{ cutOff: false }, { arguments: '{"command":"touch build/ca', cutOff: true }],
        });
      });

      test("that breaks off is a passing fault, or has only calls that must not run", async () => {
        server.script({ text: "Half", finishReason: null }, { calls: [pwd], finishReason: null });
        await expect(ask()).rejects.toMatchObject({
          kind: "passing",
          message: expect.stringContaining("broke off"),
        });
        expect((await ask()).calls).toMatchObject([{ cutOff: true }]);
      });

      test("may not pass Rove's limits", async () => {
        server.script(
          { calls: Array(100).fill(pwd) },
          { calls: Array(101).fill(pwd) },
          { text: ["x".repeat(4_000_001)] },
        );
        expect((await ask()).calls).toHaveLength(100);
        await expect(ask()).rejects.toThrow("Rove's limit");
        await expect(ask()).rejects.toThrow("Rove's limit");
      });
    });

    describe("a request", () => {
      test("carries its own key and nothing from the environment", async () => {
        for (const maker of ["OPENAI", "ANTHROPIC", "OLLAMA"]) {
          for (const name of ["API_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID", "PROFILE"])
            vi.stubEnv(`${maker}_${name}`, "leak");
          for (const name of ["BASE_URL", "HOST"])
            vi.stubEnv(`${maker}_${name}`, `${server.baseUrl}/leak`);
          vi.stubEnv(`${maker}_CUSTOM_HEADERS`, "X-Private: header-leak\nanthropic-version: leak");
          vi.stubEnv(`${maker}_LOG`, "debug");
        }
        const printed = ["debug", "info", "log", "warn", "error"].map((level) =>
          vi.spyOn(console, level),
        );
        await ask();
        await expect(ask({ apiKey: "" })).rejects.toThrow("API key");
        const [keyed, keyless] = server.requests.map(({ headers }) => headers);
        expect([keyed.authorization, keyless.authorization]).toEqual([`Bearer ${KEY}`, undefined]);
        expect(JSON.stringify([keyed, keyless])).not.toMatch(/leak|unused/);
        expect(printed.flatMap((spy) => spy.mock.calls)).toEqual([]);
      });

      test("gives reasoning back to the model that sent it, on every reply, and to no other", async () => {
        server.script(
          { reasoning: "thought-1", calls: [pwd] },
          { reasoning: "thought-2", text: "Here." },
        );
        const history = [HI];
        history.push(asEntry(await ask({}, { history })));
        history.push(asEntry(await ask({}, { history })), HI);
        await ask({}, { history });
        expect(server.bodies.map((body) => body.match(/thought-\d/g))).toEqual([
          null,
          ["thought-1"],
          ["thought-1", "thought-2"],
        ]);

        await expect(ask({ model: "another" }, { history })).rejects.toThrow("no model");
        expect(server.bodies.at(-1)).not.toMatch(/thought|signed/);
        for (const other of providers.filter((each) => each.server !== server)) {
          await other.ask({}, { history });
          expect(other.server.bodies[0]).not.toMatch(/thought|signed/);
        }
      });

      test("carries images, with or without text, and says when they are refused", async () => {
        const history = [
          { ...HI, images: [image, image] },
          { role: "user", text: "", images: [image] },
        ];
        await ask({}, { history });
        expect(server.requests[0].messages.filter(({ role }) => role === "user")).toEqual([
          { role: "user", content: "Hi", images: [image.base64, image.base64] },
          { role: "user", content: "", images: [image.base64] },
        ]);
        server.metadata = { images: false };
        await expect(ask({}, { history })).rejects.toMatchObject({ kind: "images" });
      });

      const text = fc.oneof(fc.string({ unit: "grapheme" }), fc.constantFrom("", " \n"));
      const call = fc.record({
        id: fc.uuid().map(() => crypto.randomUUID()),
        tool: fc.string({ unit: "grapheme" }),
        input: fc.dictionary(text, text),
        result: text.map((rest) => `a${rest}`),
        succeeded: fc.boolean(),
      });
      const entries = fc.array(
        fc.oneof(
          fc.record({
            role: fc.constant("user"),
            text,
            images: fc.constantFrom(undefined, [], [image]),
          }),
          fc.record({
            role: fc.constant("assistant"),
            text,
            calls: fc.array(call, { maxLength: 3 }),
          }),
        ),
      );

      test("is well formed for any history, cut anywhere", async () => {
        const property = fc.property(entries, fc.nat(8000), async (given, size) => {
          expect((await ask({}, { history: fitHistory(given, size) })).text).toBe("OK.");
          const roles = server.requests
            .at(-1)
            .messages.map(({ role }) => role)
            .join(" ");
          expect(roles).toMatch(/^system user/);
          expect(roles).not.toMatch(/user user|tool user|assistant assistant/);
        });
        await fc.assert(property, { numRuns: 50 });
      });

      test("begins with every byte of the one before it", async () => {
        const property = fc.property(entries, entries, async (earlier, later) => {
          const reply = await ask({}, { history: [HI, ...earlier], tools: [SHELL] });
          await ask({}, { history: [HI, ...earlier, asEntry(reply), ...later], tools: [SHELL] });
          const prefix = server.bodies.at(-2).replace(/]}$/, "");
          expect(server.bodies.at(-1).slice(0, prefix.length)).toBe(prefix);
        });
        await fc.assert(property, { numRuns: 20 });
      });
    });

    describe("a fault", () => {
      test.each([
        [
          400,
          { message: "API key not valid. Please pass a valid API key." },
          "lasting",
          "valid key",
        ],
        [400, { message: "Invalid model: nope" }, "lasting", "no model"],
        [
          400,
          { message: "This model's maximum context length is 8192 tokens" },
          "context",
          "too long",
        ],
        [400, { message: "Unsupported parameter" }, "lasting", "Unsupported parameter"],
        [400, { message: "This model's maximum prompt length is 131072" }, "context", "too long"],
        [400, { message: "Range of input length should be [1, 30720]" }, "context", "too long"],
        [400, { message: "Prompt exceeds max length" }, "context", "too long"],
        [
          400,
          { message: "prompt is too long: 210000 tokens > 200000 maximum" },
          "context",
          "too long",
        ],
        [400, { message: "the input length exceeds the context length" }, "context", "too long"],
        [400, { message: "Your credit balance is too low" }, "lasting", "quota"],
        [400, { message: "Invalid tool: resize_image" }, "lasting", "resize_image"],
        [402, {}, "lasting", "quota"],
        [403, {}, "lasting", "permissions"],
        [413, {}, "context", "too long"],
        [429, { code: "credit_balance_exhausted" }, "lasting", "quota"],
        [429, { code: "project_spend_limit_exceeded" }, "lasting", "quota"],
        [429, { message: "Too many tokens per minute" }, "passing", "rate"],
        [500, {}, "passing", "status 500"],
        [529, { message: "Overloaded" }, "passing", "Overloaded"],
        [307, {}, "lasting", "redirects"],
      ])(
        "with status %i and %j is %s, after one request",
        async (status, body, faultKind, words) => {
          server.script({
            error: { status, body, headers: { location: `${server.baseUrl}/elsewhere` } },
          });
          const error = await faultOf(ask());
          expect([error.kind, error.sentence([])]).toEqual([
            faultKind,
            expect.stringContaining(words),
          ]);
          expect(server.requests).toHaveLength(1);
        },
      );

      test("keeps the provider's Retry-After, and masks a key that it quotes", async () => {
        server.script({
          error: {
            status: 429,
            body: { message: `slow down, ${KEY}` },
            headers: { "retry-after": "7" },
          },
        });
        const error = await faultOf(ask());
        expect(error.retryAfterMs).toBe(7000);
        expect(error.sentence([KEY])).toMatch(/slow down, \[secret\]$/);
      });

      test("is found in silence, a closed port, a web page and a broken stream", async () => {
        const warn = vi.spyOn(console, "warn");
        const brokeOff = {
          kind: "passing",
          message: expect.stringContaining("broke off or fell silent"),
        };
        server.script({ text: ["alpha", silence] });
        await expect(ask({}, { idleMs: 100 })).rejects.toMatchObject(brokeOff);
        await expect(
          ask(await serveRaw("", { after: "hang" }), { idleMs: 100 }),
        ).rejects.toMatchObject(brokeOff);
        await expect(ask(await serveRaw("\n", { after: "reset" }))).rejects.toMatchObject(brokeOff);
        await expect(ask({ baseUrl: `http://127.0.0.1:${await freePort()}` })).rejects.toThrow(
          "could not reach",
        );
        await expect(ask(await serveRaw("<p>Hello", { type: "text/html" }))).rejects.toThrow(
          "Check the address",
        );
        await expect(ask(await serveRaw({ status: "ok" }))).rejects.toThrow("Check the address");
        await expect(ask(await serveRaw("data: {not json\n\n"))).rejects.toThrow("could not read");
        expect(warn).not.toHaveBeenCalled();
      });

      test("keeps its status when its body never ends", async () => {
        const raw = await serveRaw("x".repeat(100_000), { status: 403, after: "hang" });
        await expect(ask(raw)).rejects.toThrow("permissions");
        await raw.received[0].closed;
      });

      test("of Rove's own is thrown as it is", async () => {
        const bug = new TypeError("Ours");
        const onText = () => {
          throw bug;
        };
        await expect(ask({}, { onText })).rejects.toBe(bug);
        const unsendable = await faultOf(
          ask({}, { tools: [{ ...SHELL, inputSchema: { size: 1n } }] }),
        );
        expect(unsendable).not.toBeInstanceOf(ModelError);
      });

      test("is not made of a stop, which throws its own reason", async () => {
        const stop = new AbortController();
        const reason = new Error("Stopped");
        server.script({ text: ["alpha", silence] });
        await expect(
          ask({}, { signal: stop.signal, onText: () => stop.abort(reason) }),
        ).rejects.toBe(reason);
        await expect(ask({}, { signal: stop.signal })).rejects.toBe(reason);
        expect(server.requests).toHaveLength(1);
      });
    });

    describe("the metadata", () => {
      test("gives what the provider says, less any field that makes no sense", async () => {
        expect(await describeModel(model)).toStrictEqual({});
        server.metadata = { contextTokens: 16_000, images: true };
        expect(await describeModel(model)).toMatchObject({ contextTokens: 16_000, images: true });
        server.metadata = { contextTokens: 7, images: false };
        const described = await describeModel(model);
        expect([described.contextTokens, described.images]).toEqual([undefined, false]);
        expect(server.requests).toEqual([]);
      });

      test("is empty where there is none, and undefined where it is worth asking again", async () => {
        const from = async (...served) =>
          describeModel({ ...model, ...(await serveRaw(...served)) });
        expect(await from("404 page not found", { status: 404 })).toEqual({});
        expect(await from("<p>Hello")).toEqual({});
        expect(await from("Busy", { status: 503 })).toBeUndefined();
        expect(await from("{", { after: "reset" })).toBeUndefined();
        expect(await describeModel({ ...model, apiKey: "wrong" })).toBeUndefined();
        expect(
          await describeModel({ ...model, baseUrl: `http://127.0.0.1:${await freePort()}` }),
        ).toBeUndefined();
      });
    });

    test("a connection test sends the tools, and never shows the key", async () => {
      expect(await testModel(model, [SHELL])).toEqual({
        ok: true,
        message: "Connected: scripted answered.",
      });
      expect(server.requests[0].tools).toHaveLength(1);
      expect(await testModel({ ...model, apiKey: "wrong-key" }, [])).toEqual({
        ok: false,
        message: expect.not.stringContaining("wrong-key"),
      });
    });
  },
);

test("metadata that never comes is given up on", async () => {
  expect(await neverDescribed).toEqual([undefined, undefined, undefined]);
});
