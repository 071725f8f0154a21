import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect, useId, useState } from "react";
import { describeTime, type Timing } from "../../core/schedules.ts";
import { api, explain } from "../app/api.ts";
import { Button } from "../ui/button.tsx";
import { Field } from "../ui/form.tsx";

const EXAMPLES = {
  Hourly: "0 * * * *",
  Daily: "0 8 * * *",
  Weekdays: "0 8 * * 1-5",
  Weekly: "0 8 * * 1",
  Monthly: "0 8 1 * *",
};

const TYPING_MS = 300;

/** The server's own reading, so that what is shown is what will run. */
function Preview({ timing }: { timing: Timing }): ReactNode {
  const [body, setBody] = useState(timing);
  useEffect(() => {
    const timer = setTimeout(() => setBody(timing), TYPING_MS);
    return () => clearTimeout(timer);
  }, [timing]);
  const { data, error } = useQuery({
    queryKey: ["timing", body],
    queryFn: async () => ({ ...body, ...(await api.call("previewSchedule", { body })) }),
    placeholderData: keepPreviousData,
  });
  return (
    <div
      role="status"
      aria-label="In words"
      className="min-h-16 rounded-lg bg-well px-3 py-2.5 text-[13px]"
    >
      {error && <p className="text-muted">{explain(error).replace(/^\w+: /, "")}</p>}
      {data && (
        <>
          <p className="font-medium">{data.when}</p>
          <p className="mt-0.5 text-muted">
            Next:{" "}
            {data.nextRuns
              .slice(0, 2)
              .map((time) => describeTime(time, data.timeZone))
              .join(", then ")}
          </p>
        </>
      )}
    </div>
  );
}

export function TimingFields({
  cron,
  timeZone,
}: {
  cron?: string | null;
  timeZone?: string | null;
}): ReactNode {
  const zones = useId();
  const [timing, setTiming] = useState({
    cron: cron ?? EXAMPLES.Weekdays,
    timeZone: timeZone ?? new Intl.DateTimeFormat().resolvedOptions().timeZone,
  });
  return (
    <div className="space-y-2.5">
      <div className="flex flex-wrap gap-1.5">
        {Object.entries(EXAMPLES).map(([label, example]) => (
          <Button key={label} size="small" onClick={() => setTiming({ ...timing, cron: example })}>
            {label}
          </Button>
        ))}
      </div>
      <div className="grid gap-4 sm:grid-cols-2">
        <Field
          name="cron"
          label="Times"
          hint="Minute, hour, day, month, weekday"
          className="font-mono"
          autoComplete="off"
          value={timing.cron}
          onChange={({ target }) => setTiming({ ...timing, cron: target.value })}
        />
        <Field
          name="timeZone"
          label="Time zone"
          list={zones}
          autoComplete="off"
          value={timing.timeZone}
          onChange={({ target }) => setTiming({ ...timing, timeZone: target.value })}
        />
      </div>
      <datalist id={zones}>
        {[...new Set(["UTC", ...Intl.supportedValuesOf("timeZone")])].map((zone) => (
          <option key={zone} value={zone} />
        ))}
      </datalist>
      <Preview timing={timing} />
    </div>
  );
}
