/** A change window goes by the clock on the wall: an hour that is skipped never opens, and one that is repeated opens twice. */
import { z } from "zod";

export const DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"] as const;
export type Day = (typeof DAYS)[number];

/** A rule's window. `days` are those on which it opens, and a `to` before `from` is on the next day. */
export const Window = z.object({
  rule: z.string(),
  days: z.array(z.enum(DAYS)).optional(),
  from: z.string(),
  to: z.string(),
  timeZone: z.string(),
});
export type Window = z.infer<typeof Window>;

export type Opening = { opensAt: Date; closesAt: Date };

const MINUTE_MS = 60_000;
const DAY_MINUTES = 1440;
/** A weekly window comes round within it, even if a clock change skips it once. */
const HORIZON_MS = 15 * DAY_MINUTES * MINUTE_MS;
/** Clocks are changed only on a quarter of an hour. */
const STRIDE_MINUTES = 15;

const clocks = new Map<string, Intl.DateTimeFormat>();

function readClock(timeZone: string, ms: number): { day: number; minute: number } {
  const clock =
    clocks.get(timeZone) ??
    new Intl.DateTimeFormat("en-GB", {
      ...{ timeZone, weekday: "short", hourCycle: "h23" },
      ...{ hour: "2-digit", minute: "2-digit" },
    });
  clocks.set(timeZone, clock);
  const text = clock.format(ms).toLowerCase();
  return { day: DAYS.findIndex((day) => text.startsWith(day)), minute: minuteOf(text.slice(-5)) };
}

function minuteOf(time: string): number {
  return Number(time.slice(0, 2)) * 60 + Number(time.slice(3));
}

/** Whether it is open, and for how many minutes that is sure to stay so unless the clocks change. */
function look({ days, from, to, timeZone }: Window, ms: number): [boolean, number] {
  const { day, minute } = readClock(timeZone, ms);
  const [start, end] = [minuteOf(from), minuteOf(to)];
  const opensOn = (index: number): boolean => days?.some((each) => each === DAYS.at(index)) ?? true;
  const isOpen =
    minute >= start
      ? opensOn(day) && (end < start || minute < end)
      : end < start && minute < end && opensOn(day - 1);
  const edges = [start, end, DAY_MINUTES].filter((edge) => edge > minute);
  return [isOpen, Math.min(...edges) - minute];
}

export function areOpen(windows: Window[], at: Date): boolean {
  return windows.every((window) => look(window, at.getTime())[0]);
}

/** The first moment from `from` on at which the windows are all open, or are not. */
function firstMoment(windows: Window[], from: number, open: boolean): number | undefined {
  for (let ms = from; ms < from + HORIZON_MS; ) {
    const looks = windows.map((window) => look(window, ms));
    if (looks.every(([isOpen]) => isOpen) === open) return ms;
    const minute = Math.floor(ms / MINUTE_MS);
    const stride = STRIDE_MINUTES - (minute % STRIDE_MINUTES);
    ms = (minute + Math.min(stride, ...looks.map(([, minutes]) => minutes))) * MINUTE_MS;
  }
  return undefined;
}

/** When all the windows are next open together: from `from` itself if they are now. Undefined if they never are. */
export function nextOpening(windows: Window[], from: Date): Opening | undefined {
  const opens = firstMoment(windows, from.getTime(), true);
  if (opens === undefined) return undefined;
  const closes = firstMoment(windows, opens, false) ?? opens + HORIZON_MS;
  return { opensAt: new Date(opens), closesAt: new Date(closes) };
}

const LIST = new Intl.ListFormat("en-GB");

function describeDays(days: readonly Day[] = DAYS): string {
  const names = DAYS.filter((day) => days.includes(day)).map(
    (day) => day.charAt(0).toUpperCase() + day.slice(1),
  );
  if (names.length === DAYS.length) return "every day";
  const isRun = names.length > 2 && DAYS.join(",").includes(names.join(",").toLowerCase());
  return isRun ? `${names[0]} to ${names.at(-1)}` : LIST.format(names);
}

/** As in "Mon to Thu from 22:00 to 02:00 the next day (Europe/Berlin)". */
export function describeWindow({ days, from, to, timeZone }: Omit<Window, "rule">): string {
  return `${describeDays(days)} from ${from} to ${to}${to < from ? " the next day" : ""} (${timeZone})`;
}

/** As in "It may start only Sat from 08:00 to 12:00 (UTC)." Empty if there are none. */
export function describeWindows(windows: Window[] = []): string {
  const each = [...new Set(windows.map(describeWindow))];
  return each.length > 0 ? `It may start only ${each.join(", and only ")}.` : "";
}

/** As in "Fri 1 Jan 2027, 22:00 (Europe/Berlin)", for a text whose reader's own time zone is not known. */
export function describeMoment(at: Date | string, timeZone = "UTC"): string {
  const moment = new Date(at);
  const day = moment.toLocaleDateString("en-GB", {
    ...{ timeZone, weekday: "short", day: "numeric" },
    ...{ month: "short", year: "numeric" },
  });
  const time = moment.toLocaleTimeString("en-GB", { timeZone, timeStyle: "short" });
  return `${day.replace(",", "")}, ${time} (${timeZone})`;
}
