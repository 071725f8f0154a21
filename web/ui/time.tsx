import { type ReactNode, useEffect, useState } from "react";

const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const DATE_AND_TIME = new Intl.DateTimeFormat(undefined, {
  dateStyle: "medium",
  timeStyle: "short",
});

/** A moment in the reader's own zone, with its date unless that is today. */
export function Time({ at }: { at: string }): ReactNode {
  const date = new Date(at);
  const today = date.toDateString() === new Date().toDateString();
  return (
    <time dateTime={at} title={date.toString()}>
      {(today ? TIME : DATE_AND_TIME).format(date)}
    </time>
  );
}

function describeLeft(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds <= 0) return "Expiring";
  if (seconds < 120) return `${seconds} s left`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min left`;
  if (seconds < 172_800) return `${Math.round(seconds / 3600)} h left`;
  return `${Math.round(seconds / 86_400)} days left`;
}

/** Only informs. This device's clock may be wrong, so the server alone says what has expired. */
export function TimeLeft({ until }: { until: string }): ReactNode {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return (
    <time dateTime={until} title={new Date(until).toString()} className="tabular-nums">
      {describeLeft(Date.parse(until) - now)}
    </time>
  );
}
