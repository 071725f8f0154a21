import { UsageFilter } from "../../core/api/usage.ts";

export type Search = Record<string, string | undefined>;

export const PERIODS = {
  "this-month": "This month",
  "last-month": "Last month",
  "30-days": "Last 30 days",
  custom: "Custom",
};
export type Period = keyof typeof PERIODS;

const DAY_MS = 86_400_000;

/** Days are written 2026-01-31, and are in UTC, as the server counts them. */
export function dayOf(ms: number): string {
  return new Date(ms).toISOString().slice(0, 10);
}

export function addDays(day: string, days: number): string {
  return dayOf(Date.parse(day) + days * DAY_MS);
}

/** Both ends included. */
export function countDays(from: string, to: string): number {
  return (Date.parse(to) - Date.parse(from)) / DAY_MS + 1;
}

const SHORT = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });
const LONG = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeZone: "UTC" });

export const shortDay = (day: string): string => SHORT.format(Date.parse(day));
export const longDay = (day: string): string => LONG.format(Date.parse(day));
export const describeDays = (from: string, to: string): string =>
  LONG.formatRange(Date.parse(from), Date.parse(to));

export function periodOf({ period, from, to }: Search): Period {
  if (from || to) return "custom";
  return period && Object.hasOwn(PERIODS, period) ? (period as Period) : "this-month";
}

export function daysOf(search: Search, today: string): { from: string; to: string } {
  const first = (day: string): string => `${day.slice(0, 8)}01`;
  const lastMonthEnd = addDays(first(today), -1);
  return {
    "this-month": { from: first(today), to: today },
    "last-month": { from: first(lastMonthEnd), to: lastMonthEnd },
    "30-days": { from: addDays(today, -29), to: today },
    custom: { from: search.from ?? first(search.to ?? today), to: search.to ?? today },
  }[periodOf(search)];
}

/** What the address asks for, or why that cannot be shown. */
export function toFilter(search: Search, today: string): UsageFilter | string {
  const { personId, channel, model } = search;
  const days = daysOf(search, today);
  if (!UsageFilter.safeParse(days).success) return "Enter two dates, from the year 2000 on.";
  if (days.from > days.to) return "The first day is after the last.";
  // The server's clock says which month this is, as it does for budgets.
  const filter = { ...(periodOf(search) !== "this-month" && days), personId, channel, model };
  return (
    UsageFilter.safeParse(filter).data ?? "The address holds a filter that Rove does not know."
  );
}
