import * as fc from "fast-check";
import { expect, test } from "vitest";
import { describeTime } from "../../core/schedules.ts";
import { checkTiming, describeTiming, nextTimes } from "../../core/timing.ts";

const times = (cron: string, after: string, count: number, timeZone = "Europe/Berlin") =>
  nextTimes(checkTiming({ cron, timeZone }), new Date(after), count).map((time) =>
    time.toISOString().slice(5, 16),
  );

test.each([
  ["0 8 * * 1-5", "At 08:00, Monday through Friday"],
  ["0 8 * * 7", "At 08:00, only on Sunday"],
  ["0 8 13 * fri", "At 08:00, on day 13 of the month, and on Friday"],
  ["@Daily", "At 00:00"],
  ["0 8 L * *", "At 08:00, on the last day of the month"],
  ["0 8 * * 1#2", "At 08:00, on the second Monday of the month"],
])("%s is put in words", (cron, words) => {
  const timing = checkTiming({ cron, timeZone: "europe/berlin" });
  expect(describeTiming(timing)).toBe(`${words} (Europe/Berlin)`);
});

test.each([
  ["every day", /^cron: "every day" needs five fields/],
  ["0 0 8 * * *", /needs five fields/],
  ["@reboot", /needs five fields/],
  ["61 8 * * *", /has "61" as its minute/],
  ["0 24 * * *", /has "24" as its hour/],
  ["*/0 * * * *", /has "\*\/0" as its minute/],
  ["0 8 0 * *", /has "0" as its day of month/],
  ["0 8 * 13 *", /has "13" as its month/],
  ["0 8 * * 8", /has "8" as its day of week/],
  ["0 8 * * funday", /has "funday" as its day of week/],
  ["0 8 30 2 *", /names a date that never comes/],
])("%s is refused by name", (cron, message) => {
  expect(() => checkTiming({ cron, timeZone: "UTC" })).toThrow(message);
});

test.each(["Mars/Olympus", "Berlin", "BST", "+01:00", ""])(
  "the time zone %j is refused by name",
  (timeZone) => {
    expect(() => checkTiming({ cron: "0 8 * * *", timeZone })).toThrow(
      `timeZone: "${timeZone}" is not`,
    );
  },
);

test("either day field is enough, and Sunday is 0 or 7", () => {
  expect(times("0 8 13 * 5", "2027-01-02", 3)).toEqual([
    "01-08T07:00",
    "01-13T07:00",
    "01-15T07:00",
  ]);
  expect(times("0 8 * * 6-7", "2027-01-01", 3)).toEqual(times("0 8 * * 0,6", "2027-01-01", 3));
});

test("a time that the clocks skip or repeat runs once that night, and an hourly one every hour", () => {
  expect(times("30 2 * * *", "2027-03-27", 3)).toEqual([
    "03-27T01:30",
    "03-28T01:00",
    "03-29T00:30",
  ]);
  expect(times("30 2,14 * * *", "2027-10-30T23:00Z", 2)).toEqual(["10-31T00:30", "10-31T13:30"]);
  expect(times("30 2 * * *", "2027-10-31T01:10Z", 1)).toEqual(["11-01T01:30"]);
  expect(times("0 * * * *", "2027-10-30T23:30Z", 3)).toEqual([
    "10-31T00:00",
    "10-31T01:00",
    "10-31T02:00",
  ]);
  expect(describeTime("2027-03-28T01:00Z", "Europe/Berlin")).toBe("Sun 28 Mar 2027, 03:00");
});

// Runs are claimed one at a time, each counted from whenever the last was claimed.
test("the times shown ahead are those that come one by one, across every clock change", async () => {
  const changes = [
    ["Europe/Berlin", "2027-03-28T01:00Z"],
    ["Europe/Berlin", "2027-10-31T01:00Z"],
    ["America/New_York", "2027-11-07T06:00Z"],
    ["America/Santiago", "2027-09-05T04:00Z"],
    ["Australia/Lord_Howe", "2027-04-03T15:00Z"],
  ];
  await fc.assert(
    fc.property(
      fc.constantFrom(...changes),
      fc.constantFrom("0", "30", "15,45", "*/20"),
      fc.constantFrom("*", "0", "1", "2", "1-3", "*/2"),
      fc.integer({ min: 0, max: 4 * 3_600_000 }),
      fc.double({ min: 0, max: 0.999, noNaN: true }),
      ([timeZone, change], minute, hour, before, lateness) => {
        const timing = { cron: `${minute} ${hour} * * *`, timeZone };
        const shown = nextTimes(timing, new Date(Date.parse(change) - before), 6).map(Number);
        for (const [index, time] of shown.slice(1).entries()) {
          const claimedAt = shown[index] + (time - shown[index]) * lateness;
          expect(time).toBeGreaterThan(shown[index]);
          expect(Number(nextTimes(timing, new Date(claimedAt), 1)[0])).toBe(time);
        }
      },
    ),
  );
});
