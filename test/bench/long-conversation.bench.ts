import { EventSourceParserStream } from "eventsource-parser/stream";
import { expect, test } from "vitest";
import { openPage } from "../support/browser.ts";
import { startChat } from "../support/chat.ts";
import { startRove } from "../support/rove.ts";
import { median, timed } from "./figures.ts";

const rove = await startRove();
const { api, model } = rove;
await api.call("saveModel", {
  body: { ...rove.profile, name: "windowed", contextTokens: 128_000 },
});

const QUESTION = "Why is the service slow today? ".repeat(5);
const ANSWER = "The **disk** is busy, so `fsync` waits. ".repeat(15);
const SAMPLES = 21;

/** A conversation whose turns are timed from the request to `turn.finished` on its stream. */
async function converse(profile: string) {
  const chat = await startChat(rove, profile);
  const { body } = await api.open("listEvents", { params: chat.params });
  const events = body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream())
    .getReader();
  const times: number[] = [];
  const turn = async () => {
    await chat.send(`Turn ${times.length + 1}. ${QUESTION}`);
    let event = JSON.parse((await events.read()).value.data);
    while (event.type !== "turn.finished") event = JSON.parse((await events.read()).value.data);
    expect(event.reason).toBe("answered");
  };
  const growTo = async (length: number) => {
    while (times.length < length) times.push(await timed(turn));
    model.requests.length = 0;
    model.bodies.length = 0;
  };
  return { chat, times, growTo, close: () => events.cancel() };
}

test.each(["windowed", "scripted"])(
  "turn 1,000 costs about what turn 100 does (profile: %s)",
  async (profile) => {
    model.fallback = ({ messages }) => ({
      text: [ANSWER],
      usage: { inputTokens: Math.ceil(JSON.stringify(messages).length / 4), outputTokens: 150 },
    });
    const [short, long] = [await converse(profile), await converse(profile)];
    for (let length = 0; length <= 1000 - SAMPLES; length++) await long.growTo(length);
    await short.growTo(100 - SAMPLES);
    // In turn, so that neither gains from a warmer process or a quieter moment.
    for (let left = SAMPLES - 1; left >= 0; left--) {
      await short.growTo(100 - left);
      await long.growTo(1000 - left);
    }

    const page = await openPage(rove, "/");
    const opens = { short: [], long: [] };
    for (let round = 0; round < 9; round++) {
      for (const [name, { chat, times }] of Object.entries({ short, long })) {
        const open = async () => {
          await page.goto(`/c/${chat.id}`);
          await page.getByText(`Turn ${times.length}.`).waitFor();
          await page.locator("strong", { hasText: "disk" }).last().waitFor();
        };
        opens[name].push(await timed(open));
      }
    }
    await Promise.all([short.close(), long.close()]);

    // The history grows and is summarised in turns, so the last turn alone could flatter.
    const stretches = Array.from({ length: 45 }, (_, index) =>
      median(long.times.slice(100 + index * 20, 120 + index * 20)),
    );
    const turnAt100 = median(short.times.slice(-SAMPLES));
    const rows = [
      ["A turn", turnAt100, median(long.times.slice(-SAMPLES))],
      ["The slowest 20 turns in a row", turnAt100, Math.max(...stretches)],
      ["Opening the page", median(opens.short), median(opens.long)],
    ] as const;
    for (const [what, early, late] of rows) {
      console.log(
        `${what}: ${early.toFixed(0)} ms at turn 100, ${late.toFixed(0)} ms at 1,000 (${(late / early).toFixed(2)}×)`,
      );
    }
    for (const [what, early, late] of rows) expect(late / early, what).toBeLessThan(2);
  },
);
