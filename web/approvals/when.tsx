import type { ReactNode } from "react";
import type { Sentence } from "../../core/run-time.ts";
import { printable } from "../../core/text.ts";

const MOMENT = new Intl.DateTimeFormat(undefined, {
  ...{ weekday: "short", day: "numeric", month: "short" },
  ...{ hour: "numeric", minute: "2-digit", timeZoneName: "short" },
});

/** A time at which something will run. Unlike `Time`, it always has its day and zone. */
export function When({ at }: { at: Date | string }): ReactNode {
  const date = new Date(at);
  return (
    <time dateTime={date.toISOString()} className="font-semibold">
      {MOMENT.format(date)}
    </time>
  );
}

export function Words({ sentence }: { sentence: Sentence }): ReactNode {
  return sentence.map((part) =>
    part instanceof Date ? <When key={part.getTime()} at={part} /> : printable(part),
  );
}
