import { plural } from "../../core/text.ts";

/** A moment on this machine's clock, with the date unless that is today. */
export function clock(moment: string): string {
  const time = new Date(moment);
  const isToday = time.toDateString() === new Date().toDateString();
  return time.toLocaleString("en-GB", {
    timeStyle: "short",
    dateStyle: isToday ? undefined : "medium",
  });
}

/** In its two largest units, rounded down, as in `2 days 3 h`. */
export function duration(seconds: number): string {
  const days = Math.floor(seconds / 86_400);
  const hours = Math.floor(seconds / 3600) % 24;
  const minutes = Math.floor(seconds / 60) % 60;
  if (seconds < 60) return `${Math.max(0, Math.floor(seconds))} s`;
  const parts = [
    days && plural(days, "day"),
    hours && `${hours} h`,
    !days && minutes && `${minutes} min`,
  ];
  return parts.filter(Boolean).join(" ");
}

export function timeLeft(until: string): string {
  return `${duration((Date.parse(until) - Date.now()) / 1000)} left`;
}

/** A moment that leaves no doubt: with its weekday, date and zone. */
export function exactly(moment: string): string {
  return new Date(moment).toLocaleString("en-GB", {
    ...{ weekday: "short", day: "numeric", month: "short", year: "numeric" },
    ...{ hour: "2-digit", minute: "2-digit", timeZoneName: "short" },
  });
}

export function timeUntil(moment: string): string {
  return `in ${duration((Date.parse(moment) - Date.now()) / 1000)}`;
}
