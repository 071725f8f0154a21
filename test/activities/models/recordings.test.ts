/** Real providers' replies, from the folder that ROVE_TEST_STREAMS names. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { asEntry, askModel, faultOf, HI, serveRaw } from "./ask.ts";

const folder = process.env.ROVE_TEST_STREAMS;
const read = (path: string) => readFileSync(join(folder, path), "utf8");

/** Each format's protocol, and how it frames a recording's lines. */
const FORMATS = {
  "chat-completions": {
    kind: "openai",
    frame(lines) {
      const events = lines.map((line) => `data: ${line}\n\n`);
      // Groq sends an error as an event of its own, and nothing after it.
      if (lines.at(-1).startsWith('{"error"'))
        return events.with(-1, `event: error\n${events.at(-1)}`);
      return [...events, "data: [DONE]\n\n"];
    },
  },
  ollama: {
    kind: "ollama",
    type: "application/x-ndjson",
    frame: (lines) => lines.map((line) => `${line}\n`),
  },
  anthropic: {
    kind: "anthropic",
    frame: (lines) => lines.map((line) => `event: ${JSON.parse(line).type}\ndata: ${line}\n\n`),
  },
};

async function replay(path, expected, cuts) {
  const { kind, type, frame } = FORMATS[expected.format];
  const raw = await serveRaw(frame(read(path).trim().split("\n")).join(""), { cuts, type });
  const model = { kind, baseUrl: raw.baseUrl };
  if (expected.error) {
    const said = { text: "", reasoning: "" };
    const onText = (part, piece) => {
      said[part] += piece;
    };
    expect((await faultOf(askModel(model, { onText }))).sentence([])).toContain(
      expected.error.message,
    );
    expect(said).toEqual({ text: expected.text, reasoning: expected.reasoning });
    return;
  }

  const reply = await askModel(model);
  const { inputTokens, outputTokens, totalTokens = inputTokens + outputTokens } = expected.usage;
  expect(reply).toMatchObject({
    text: expected.refusal ?? expected.text,
    reasoning: expected.reasoning,
    ending: expected.finishReason === "length" ? "length" : "complete",
    usage: { inputTokens, outputTokens },
    calls: expected.toolCalls.map((call) => ({
      tool: call.name,
      arguments: call.rawArguments ?? JSON.stringify(call.arguments),
      cutOff: Boolean(call.argumentsInvalid),
    })),
  });
  expect(inputTokens + outputTokens + (reply.usage.extraOutputTokens ?? 0)).toBe(totalTokens);

  if (!expected.reasoningSignature) return;
  await askModel(model, { history: [HI, asEntry(reply)] });
  const back = JSON.parse(raw.received[1].body).messages.find(({ role }) => role === "assistant");
  const [block] = back.reasoning_details ?? back.content;
  expect([block.text ?? block.thinking, block.signature]).toEqual([
    expected.reasoning,
    expected.reasoningSignature,
  ]);
}

const recordings = folder ? Object.entries(JSON.parse(read("expected.json"))) : [];

test.skipIf(!folder)("there are recordings of every protocol", () => {
  expect(new Set(recordings.map(([, { format }]) => format))).toEqual(
    new Set(Object.keys(FORMATS)),
  );
});

test.each(recordings)(
  "%s assembles as expected, however its bytes are cut",
  async (path, expected) => {
    await replay(path, expected);
    const cuts = fc.array(fc.integer({ min: 1, max: 400 }), { minLength: 20 });
    await fc.assert(
      fc.property(cuts, (sizes) => replay(path, expected, sizes)),
      { numRuns: 3, endOnFailure: true },
    );
  },
);
