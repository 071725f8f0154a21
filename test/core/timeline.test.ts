import * as fc from "fast-check";
import { expect, test } from "vitest";
import { toTimeline } from "../../core/timeline.ts";
import { duration } from "../../web/ui/duration.ts";

const turn = { acceptedMs: 0, unblockedMs: null, finished: true, cutShort: false, asksModel: true };
const call = { hasApproval: false, settledMs: null, startedMs: null, finishedMs: null };
const spans = (times) =>
  toTimeline({ ...turn, ...times }).spans.map(
    ({ kind, startMs, endMs }) => `${kind} ${startMs}-${endMs}`,
  );

test("time in which a call neither runs nor awaits approval is not laid on the model", () => {
  const calls = [
    { ...call, id: "a", requestedMs: 900, startedMs: 920, finishedMs: 1000 },
    {
      ...call,
      id: "b",
      requestedMs: 900,
      hasApproval: true,
      settledMs: 5000,
      startedMs: 9000,
      finishedMs: 9500,
    },
  ];
  const before = [
    "queued 0-100",
    "model 100-900",
    "tool 920-1000",
    "approval 1000-5000",
    "held 5000-9000",
    "tool 9000-9500",
  ];
  expect(spans({ unblockedMs: 100, endMs: 9600, calls })).toEqual([...before, "model 9500-9600"]);
  expect(spans({ unblockedMs: 100, endMs: 9600, calls, cutShort: true })).toEqual(before);
});

test("spans are in order and within the turn, whatever the clocks said", async () => {
  const moment = fc.integer({ min: -1000, max: 20_000 });
  const maybe = fc.option(moment);
  const calls = fc.array(
    fc.record({
      id: fc.string(),
      requestedMs: moment,
      hasApproval: fc.boolean(),
      settledMs: maybe,
      startedMs: maybe,
      finishedMs: maybe,
    }),
  );
  await fc.assert(
    fc.property(fc.record({ unblockedMs: maybe, endMs: moment, calls }), (times) => {
      const { spans, totalMs } = toTimeline({ ...turn, ...times });
      const edges = [0, ...spans.flatMap(({ startMs, endMs }) => [startMs, endMs]), totalMs];
      expect(edges).toEqual(edges.toSorted((a, b) => a - b));
    }),
  );
});

test("a duration has at most two units, and never rounds up to 60", () => {
  expect([999, 4240, 9960, 59_600, 200_000, 3_600_000, 187_300_000].map(duration)).toEqual([
    ...["999 ms", "4.2 s", "10 s", "1 min", "3 min 20 s", "1 h", "2 d 4 h"],
  ]);
});
