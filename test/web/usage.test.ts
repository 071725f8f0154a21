import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Budget } from "../../core/usage.ts";
import { toTyped, typedNumber } from "../../web/ui/numbers.ts";
import {
  axisTicks,
  describeCost,
  everyDay,
  NOTHING,
  nearestToLimit,
} from "../../web/usage/figures.ts";
import { toFilter } from "../../web/usage/period.ts";

const Dollars = typedNumber(Budget.shape.cost.unwrap());
const Tokens = typedNumber(Budget.shape.tokens.unwrap());
const SEED = { seed: 4 };

test("a saved number comes back from its field unchanged", async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.double({ min: 0, max: 1e9, noNaN: true }),
      fc.integer({ min: 0, max: 1e15 }),
      async (cost, tokens) => {
        expect([Dollars.parse(toTyped(cost)), Tokens.parse(toTyped(tokens))]).toEqual([
          cost,
          tokens,
        ]);
      },
    ),
    SEED,
  );
});

test("a number that could mean something else is refused, and only an empty field is unset", () => {
  for (const text of [
    "0,5",
    "0,125",
    "1,50",
    "1.000,50",
    "-1",
    "1e3",
    "0x10",
    "$",
    ".",
    "2000000000",
  ])
    expect(Dollars.safeParse(text).success, text).toBe(false);
  for (const text of ["500.000", "5M", "$5"])
    expect(Tokens.safeParse(text).success, text).toBe(false);
  expect([" ", "0", " $1,250.5 ", ".5"].map((text) => Dollars.parse(text))).toEqual([
    undefined,
    0,
    1250.5,
    0.5,
  ]);
});

test("periods are whole days in UTC, across leap days and years", () => {
  expect(toFilter({ period: "last-month" }, "2024-03-31")).toEqual({
    from: "2024-02-01",
    to: "2024-02-29",
  });
  expect(toFilter({ period: "last-month" }, "2025-01-01")).toEqual({
    from: "2024-12-01",
    to: "2024-12-31",
  });
  expect(toFilter({ period: "30-days" }, "2025-01-10")).toEqual({
    from: "2024-12-12",
    to: "2025-01-10",
  });
  expect(toFilter({ period: "constructor" }, "2025-01-10")).toEqual({});
  expect(toFilter({ from: "2025-02-30" }, "2025-03-10")).toMatch("Enter two dates");
  expect(toFilter({ channel: "fax" }, "2025-03-10")).toMatch("does not know");
});

test("the chart has every day of the period, up to a year of them", () => {
  const byDay = [{ ...NOTHING, key: "2024-02-29", label: "", cost: 3 }];
  expect(
    everyDay({ from: "2024-02-28", to: "2024-03-01", byDay }).map(({ key, cost }) => [key, cost]),
  ).toEqual([
    ["2024-02-28", 0],
    ["2024-02-29", 3],
    ["2024-03-01", 0],
  ]);
  const long = everyDay({ from: "2000-01-01", to: "2024-12-31", byDay });
  expect([long.length, long[0].key]).toEqual([366, "2024-01-01"]);
});

test("an axis has a few round steps, and the highest bar fills most of it", async () => {
  expect(axisTicks(42.5, 0.001)).toEqual([0, 10, 20, 30, 40, 50]);
  expect(axisTicks(2, 1)).toEqual([0, 1, 2]);
  await fc.assert(
    fc.asyncProperty(fc.double({ min: 0.001, max: 1e13, noNaN: true }), async (highest) => {
      const ticks = axisTicks(highest, 0.001);
      expect(ticks.length).toBeLessThanOrEqual(7);
      expect(highest / ticks.at(-1)).toBeGreaterThanOrEqual(0.5);
      expect(highest / ticks.at(-1)).toBeLessThan(1.000001);
    }),
    SEED,
  );
});

test("only a model that is priced as free costs $0.00", () => {
  const costs = [
    [0, 0],
    [0, 3],
    [2, 3],
    [0.0004, 0],
  ];
  expect(costs.map(([cost, unpriced]) => describeCost({ cost, unpriced }))).toEqual([
    "$0.00",
    "Unpriced",
    "$2.00+",
    "$0.0004",
  ]);
});

test("the person nearest to a limit in tokens need not be the one who cost most", () => {
  const people = [
    { ...NOTHING, cost: 5 },
    { ...NOTHING, inputTokens: 90 },
  ];
  expect(nearestToLimit(people, { cost: 10, tokens: 100 })).toBe(people[1]);
  expect(nearestToLimit(people, { cost: 10 })).toBe(people[0]);
});
