import { expect } from "vitest";

export function percentile(times: number[], share: number) {
  return times.toSorted((a, b) => a - b)[
    Math.min(times.length - 1, Math.floor(times.length * share))
  ];
}

export const median = (times: number[]) => percentile(times, 0.5);

export async function timed(work: () => Promise<unknown>) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** One after another. */
export async function sample(count: number, measure: () => Promise<number>) {
  const times: number[] = [];
  while (times.length < count) times.push(await measure());
  return times;
}

/** Prints a figure beside its target. A miss fails its test. */
export function score(measure: string, figures: Record<string, number>, isMet: boolean) {
  const shown = Object.entries(figures).map(
    ([name, value]) => `${name} ${Number(value.toPrecision(3))}`,
  );
  const row = `${isMet ? "met   " : "MISSED"}  ${measure}: ${shown.join(", ")}`;
  console.log(row);
  expect.soft(isMet, row).toBe(true);
}
