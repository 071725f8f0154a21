import type { UsageReport } from "../../core/api/usage.ts";
import { type Budget, dollars, type Spent, type Totals } from "../../core/usage.ts";
import { addDays, countDays } from "./period.ts";

export const NOTHING: Totals = {
  requests: 0,
  inputTokens: 0,
  outputTokens: 0,
  cost: 0,
  unpriced: 0,
  estimated: 0,
};

export const MEASURES = { cost: "Cost", tokens: "Tokens" };
export type Measure = keyof typeof MEASURES;

export function spentOf({ cost, inputTokens, outputTokens }: Totals): Spent {
  return { cost, tokens: inputTokens + outputTokens };
}

/** A cost that Rove does not know is never shown as free, nor a part of one as the whole. */
export function describeCost({ cost, unpriced }: Pick<Totals, "cost" | "unpriced">): string {
  if (unpriced === 0) return dollars(cost);
  return cost > 0 ? `${dollars(cost)}+` : "Unpriced";
}

export const MOST_DAYS = 366;

export type Day = Totals & { key: string };

/** The period's days, with or without use. Of a longer period, the last `MOST_DAYS`. */
export function everyDay({ from, to, byDay }: Pick<UsageReport, "from" | "to" | "byDay">): Day[] {
  const used = new Map(byDay.map((day) => [day.key, day]));
  const length = Math.min(countDays(from, to), MOST_DAYS);
  return Array.from({ length }, (_, index) => {
    const key = addDays(to, index + 1 - length);
    return used.get(key) ?? { ...NOTHING, key };
  });
}

/** Round values from 0 to `highest` or just above, at most five steps of at least `smallestStep`. */
export function axisTicks(highest: number, smallestStep: number): number[] {
  const rough = Math.max(highest / 5, smallestStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const steps = Math.max(1, Math.ceil(highest / step));
  return Array.from({ length: steps + 1 }, (_, index) => index * step);
}

/** Whoever has used the largest share of either limit. Among equals, the first. */
export function nearestToLimit<T extends Totals>(people: T[], budget: Budget): T | undefined {
  const share = (person: T): number => {
    const { cost, tokens } = spentOf(person);
    return Math.max(
      budget.cost ? cost / budget.cost : 0,
      budget.tokens ? tokens / budget.tokens : 0,
    );
  };
  return people.toSorted((a, b) => share(b) - share(a))[0];
}
