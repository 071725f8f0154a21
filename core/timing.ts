/** The one reading of a cron expression. What is shown, what is due and what Temporal is told all come from here. */
import { Cron } from "croner";
import cronstrue from "cronstrue";
import { Refusal } from "./errors.ts";
import type { Timing } from "./schedules.ts";
import { excerpt, oneLine } from "./text.ts";

export const SHOWN_RUNS = 5;

const NICKNAMES = new Map([
  ["@hourly", "0 * * * *"],
  ["@daily", "0 0 * * *"],
  ["@midnight", "0 0 * * *"],
  ["@weekly", "0 0 * * 0"],
  ["@monthly", "0 0 1 * *"],
  ["@yearly", "0 0 1 1 *"],
  ["@annually", "0 0 1 1 *"],
]);

const FIELDS = ["minute", "hour", "day of month", "month", "day of week"];

export function nextTimes({ cron, timeZone }: Timing, after: Date, count: number): Date[] {
  return new Cron(cron, {
    timezone: timeZone,
    mode: "5-part",
    sloppyRanges: true,
    // So "30 2,14 * * *" too runs once on the nights when clocks change, as under Unix's cron.
    fixedTimeRule: "no-wildcard",
  }).nextRuns(count, after);
}

export function describeTiming({ cron, timeZone }: Timing): string {
  return `${cronstrue.toString(cron, { use24HourTimeFormat: true })} (${timeZone})`;
}

/** Abbreviations are refused: Node reads BST as Bangladesh, and none follows daylight saving as people expect. */
function checkTimeZone(given: string): string {
  try {
    const known = new Intl.DateTimeFormat("en", { timeZone: given }).resolvedOptions().timeZone;
    if (given.includes("/") || known === "UTC")
      return known.toLowerCase() === given.toLowerCase() ? known : given;
  } catch {}
  throw new Refusal(
    400,
    `timeZone: "${oneLine(given)}" is not the name of a time zone. Use one such as Europe/Berlin, America/New_York or UTC.`,
  );
}

function isReadable(cron: string): boolean {
  try {
    nextTimes({ cron, timeZone: "UTC" }, new Date(), 1);
    describeTiming({ cron, timeZone: "UTC" });
    return true;
  } catch {
    return false;
  }
}

function whyUnreadable(fields: string[]): string | undefined {
  if (fields.length !== FIELDS.length)
    return `needs five fields (${FIELDS.join(", ")}), as in "0 8 * * 1-5"`;
  const wrong = fields.findIndex(
    (field, index) =>
      !/^[\da-z*][\da-z*,/#-]*$/i.test(field) ||
      !isReadable(FIELDS.map((_, other) => (other === index ? field : "*")).join(" ")),
  );
  if (wrong >= 0)
    return `has "${excerpt(oneLine(fields[wrong] ?? ""), 30)}" as its ${FIELDS[wrong]}, which is not valid`;
  return isReadable(fields.join(" ")) ? undefined : "is not valid";
}

/** Gives the timing as it is stored, or throws a `Refusal` that names the field and the fault. */
export function checkTiming(given: Timing): Timing {
  const fields = (NICKNAMES.get(given.cron.toLowerCase()) ?? given.cron).split(/\s+/);
  const refuse = (fault: string): Refusal =>
    new Refusal(400, `cron: "${oneLine(given.cron)}" ${fault}.`);
  const fault = whyUnreadable(fields);
  if (fault) throw refuse(fault);
  const timing = { cron: fields.join(" "), timeZone: checkTimeZone(given.timeZone) };
  if (nextTimes(timing, new Date(), 1).length === 0) throw refuse("names a date that never comes");
  return timing;
}
