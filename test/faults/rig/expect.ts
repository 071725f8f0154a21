import { expect } from "vitest";
import { type Options, runFaults } from "./run.ts";

/** A run passes only if it found nothing wrong and had some of every kind of work to judge. */
export async function expectCleanRun(options: Options) {
  const { violations, work, struck } = await runFaults(options);
  expect(violations).toEqual([]);
  expect(struck).toBe(options.faults);
  expect(work.turns).toBeGreaterThanOrEqual(options.turns);
  expect(Object.keys(work).filter((name) => work[name] === 0)).toEqual([]);
}
