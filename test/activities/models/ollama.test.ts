import { expect, test, vi } from "vitest";
import { describeModel } from "../../../activities/models/index.ts";
import { asEntry, faultOf, HI, serveRaw, startProvider } from "./ask.ts";

const { server, model, ask, sent } = await startProvider("ollama");
const line = (content: string, done = false) => JSON.stringify({ message: { content }, done });

test("a request always sets the window, and forbids dropping messages", async () => {
  await ask();
  await ask({ contextTokens: 8192, maxOutputTokens: 500 });
  expect([sent(0), sent(1)].map(({ truncate, options }) => ({ truncate, options }))).toEqual([
    { truncate: false, options: { num_ctx: 32_768 } },
    { truncate: false, options: { num_ctx: 8192, num_predict: 500 } },
  ]);
});

test("calls go back with objects as arguments, and results with the tool's name", async () => {
  server.script({ calls: [{ id: null, name: "shell", arguments: { command: "pwd" } }] });
  await ask({}, { history: [HI, asEntry(await ask())] });
  expect(sent().messages.slice(2)).toMatchObject([
    {
      role: "assistant",
      tool_calls: [{ function: { name: "shell", arguments: { command: "pwd" } } }],
    },
    { role: "tool", tool_name: "shell", content: "Done." },
  ]);
});

test("think follows the profile, unless the model cannot think", async () => {
  for (const reasoning of [undefined, false, true]) await ask({ reasoning });
  expect(server.requests.map(({ think }) => think)).toEqual([undefined, false, true]);

  const plain = await startProvider("ollama", { reasoning: false });
  await plain.ask({ reasoning: true });
  await plain.ask({ reasoning: true });
  expect(plain.server.requests.map(({ think }) => think)).toEqual([true, undefined, undefined]);
});

test("an error inside a 200 is the provider's fault, in its own words", async () => {
  server.script({ text: "Half", chunks: [{ error: "model runner has unexpectedly stopped" }] });
  const error = await faultOf(ask());
  expect([error.kind, error.sentence([])]).toEqual([
    "passing",
    expect.stringContaining("runner has unexpectedly stopped"),
  ]);
});

test("lines are read with CRLF, blank lines and no last line break, whatever the content type", async () => {
  const raw = await serveRaw(`${line("Grü")}\r\n\r\n${line("ße", true)}`, {
    cuts: [1],
    type: "application/json",
  });
  expect((await ask(raw)).text).toBe("Grüße");
});

test("a line that cannot be read is neither skipped nor printed", async () => {
  const printed = ["log", "warn", "error"].map((level) => vi.spyOn(console, level));
  const error = await faultOf(ask(await serveRaw(`${line("a")}\n{"private\n${line("c", true)}\n`)));
  expect(error.sentence([])).toMatch(/could not read\. Retry in a while\.$/);
  await expect(ask(await serveRaw(`${line("a")}\n{"private`))).rejects.toThrow("broke off");
  await expect(ask(await serveRaw("private", { status: 502, type: "text/plain" }))).rejects.toThrow(
    "502",
  );
  expect(printed.flatMap((spy) => spy.mock.calls)).toEqual([]);
});

test.each([
  ["small", 8192, {}, 8192],
  ["large", 262_144, {}, 32_768],
  ["large:120b-cloud", 262_144, {}, 262_144],
  ["renamed", 262_144, { remote_host: "https://ollama.com:443" }, 262_144],
])(
  "the model %s, of %i tokens and %j, gets a window of %i",
  async (name, most, more, contextTokens) => {
    const model_info = { "general.architecture": "gemma3", "gemma3.context_length": most };
    const raw = await serveRaw({ capabilities: ["completion", "thinking"], model_info, ...more });
    expect(await describeModel({ ...model, ...raw, model: name })).toEqual({
      contextTokens,
      images: false,
      reasoning: true,
    });
  },
);

test("a model that has yet to be pulled is worth asking about again", async () => {
  const raw = await serveRaw({ error: "model 'scripted' not found" }, { status: 404 });
  expect(await describeModel({ ...model, ...raw })).toBeUndefined();
});
