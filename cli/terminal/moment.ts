import { CommandError } from "../errors.ts";

const EXAMPLES =
  '22:00, 10pm, "tomorrow 9:30", "sat 02:00", "2030-01-31 02:00", "in 2h" or 2030-01-31T02:00Z';

const WEEKDAYS = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];
const UNIT_MINUTES = { m: 1, h: 60, d: 1440 };

const SPAN = /(\d{1,6}) ?(m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?)(?![a-z])/g;
const DATE = /^(\d{4})-(\d\d?)-(\d\d?)$/;
const CLOCK =
  /(?<![\d-])(?<hour>\d\d?)(?:[:.](?<minute>\d\d)(?::(?<second>\d\d)(?:\.\d+)?)?)? ?(?<half>[ap]m)?(?: ?(?<zone>z|utc|[+-]\d\d:?\d\d))?(?= |$)/;

function refusal(text: string, why?: string): CommandError {
  return new CommandError(
    why ? `"${text}" ${why}.` : `"${text}" is not a time such as ${EXAMPLES}.`,
  );
}

/**
 * A coming moment as a person types it, on this machine's clock unless it names an offset. A time
 * with no date is its next occurrence. What could mean two things, such as `9` or `3/4`, is refused.
 */
export function parseMoment(typed: string, now = new Date()): Date {
  const text = typed
    .toLowerCase()
    .replace(/(?<=\d)t(?=\d)|,|\b(at|on)\b/g, " ")
    .replace(/\bnoon\b/, "12:00")
    .replace(/\s+/g, " ")
    .trim();
  const moment = afterSpan(text, now) ?? onClock(text, now, (why) => refusal(typed.trim(), why));
  if (moment <= now) throw refusal(typed.trim(), "has passed");
  return moment;
}

function afterSpan(text: string, now: Date): Date | undefined {
  const spans = [...text.matchAll(SPAN)];
  if (spans.length === 0 || !/^(in|\+)?[ ]*$/.test(text.replace(SPAN, ""))) return undefined;
  const minutes = spans.reduce(
    (sum, [, count, unit = ""]) => sum + Number(count) * UNIT_MINUTES[unit[0] as "m"],
    0,
  );
  return new Date(now.getTime() + minutes * 60_000);
}

function onClock(text: string, now: Date, refuse: (why?: string) => Error): Date {
  const { hour, minute, second = "0", half, zone } = CLOCK.exec(text)?.groups ?? {};
  const [typedHour, minutes, seconds] = [Number(hour), Number(minute ?? 0), Number(second)];
  const isHour = half ? typedHour >= 1 && typedHour <= 12 : minute && typedHour < 24;
  if (!isHour || minutes > 59 || seconds > 59) throw refuse();
  const hours = half ? (typedHour % 12) + (half === "pm" ? 12 : 0) : typedHour;

  const offsetMs = zone === undefined ? undefined : offsetOf(zone);
  const today = new Date(now.getTime() + (offsetMs ?? localOffset(now)));
  const days = daysMeant(text.replace(CLOCK, "").trim(), today);
  // Each is a reading of the wall clock, kept in a Date's UTC fields.
  const readings = days.map((day) => day.setUTCHours(hours, minutes, seconds, 0));
  const momentOf = (reading: number): Date =>
    new Date(
      offsetMs === undefined ? new Date(reading).toISOString().slice(0, -1) : reading - offsetMs,
    );
  const reading = readings.find((each) => momentOf(each) > now) ?? readings[0];
  if (reading === undefined) throw refuse();
  const moment = momentOf(reading);
  if (moment.getTime() + (offsetMs ?? localOffset(moment)) !== reading)
    throw refuse("does not exist, because the clocks go forward then");
  return moment;
}

function offsetOf(zone: string): number {
  const [, sign, hours, minutes] = /([+-])(\d\d):?(\d\d)/.exec(zone) ?? [];
  return sign ? Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) * 60_000 : 0;
}

function localOffset(moment: Date): number {
  return -moment.getTimezoneOffset() * 60_000;
}

/** The days that these words could mean, earliest first. */
function daysMeant(words: string, today: Date): Date[] {
  const after = (...counts: number[]): Date[] =>
    counts.map((count) => new Date(today.getTime() + count * 86_400_000));
  if (words === "") return after(0, 1);
  if (words === "today") return after(0);
  if (words === "tomorrow") return after(1);
  const weekday = WEEKDAYS.findIndex((name) => words.length >= 3 && name.startsWith(words));
  if (weekday >= 0) {
    const ahead = (weekday - today.getUTCDay() + 7) % 7;
    return after(ahead, ahead + 7);
  }
  const [, year = Number.NaN, month = 0, day = 0] = DATE.exec(words)?.map(Number) ?? [];
  const date = new Date(Date.UTC(year, month - 1, day));
  return date.getUTCMonth() === month - 1 && date.getUTCDate() === day ? [date] : [];
}
