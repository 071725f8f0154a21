import * as fc from "fast-check";
import { afterAll, expect, test, vi } from "vitest";
import { parseMoment } from "../../cli/terminal/moment.ts";
import { exactly } from "../../cli/terminal/time.ts";

vi.stubEnv("TZ", "Europe/Berlin");
afterAll(() => vi.unstubAllEnvs());

/** Friday at 15:00 in Berlin, two days before the clocks go forward. */
const NOW = new Date("2030-03-29T14:00:00Z");

test.each([
  ["22:00", "03-29T21:00"],
  [" 10 PM ", "03-29T21:00"],
  ["9.30", "03-30T08:30"],
  ["15:00", "03-30T14:00"],
  ["12am", "03-29T23:00"],
  ["Tomorrow at noon", "03-30T11:00"],
  ["9:30am tomorrow", "03-30T08:30"],
  ["today 16:00", "03-29T15:00"],
  ["fri 16:00", "03-29T15:00"],
  ["Friday, 14:00", "04-05T12:00"],
  ["on sun 4am", "03-31T02:00"],
  ["2030-4-2 02:00", "04-02T00:00"],
  ["2030-04-02T02:00:00.000Z", "04-02T02:00"],
  ["2030-04-02T02:00-05:30", "04-02T07:30"],
  ["14:30 UTC", "03-29T14:30"],
  ["in 2 hours", "03-29T16:00"],
  ["+90m", "03-29T15:30"],
  ["1d 1h30m", "03-30T15:30"],
])("%s is read on this machine's clock", (typed, utc) => {
  expect(parseMoment(typed, NOW).toISOString()).toBe(`2030-${utc}:00.000Z`);
});

test.each([
  ["today 9:00", "has passed"],
  ["2029-01-01 09:00", "has passed"],
  ["in 0m", "has passed"],
  ["sun 02:30", "the clocks go forward"],
  ...[
    ...["", "9", "24:00", "13pm", "9:60", "tomorrow", "2030-04-02", "2030-02-30 09:00"],
    ...["3/4 09:00", "next fri 9:00", "22:00 EST", "2 months", "1.5h", "-2h", "9:00 10:00"],
  ].map((typed) => [typed, "is not a time such as"]),
])("%s is refused: %s", (typed, why) => {
  expect(() => parseMoment(typed, NOW)).toThrow(why);
});

test("any ISO time to come is read as itself", async () => {
  const seconds = fc.integer({ min: 1, max: 1e8 });
  const property = fc.property(seconds, (count) => {
    const moment = new Date(NOW.getTime() + count * 1000);
    expect(parseMoment(moment.toISOString(), NOW)).toEqual(moment);
  });
  await fc.assert(property, { seed: 1 });
});

test("the time is echoed with its day and zone", () => {
  expect(exactly("2030-04-02T00:00:00Z")).toMatch(/^Tue,? 2 Apr 2030, 02:00 CEST$/);
});
