import { type ReactNode, useEffect, useRef } from "react";
import { Choice } from "../ui/choice.tsx";
import { Field } from "../ui/form.tsx";
import { daysOf, PERIODS, periodOf } from "./period.ts";
import { useView } from "./queries.ts";

export function PeriodPicker({ today }: { today: string }): ReactNode {
  const [search, change] = useView();
  const period = periodOf(search);
  const days = daysOf(search, today);

  function pick(next: string): void {
    if (next === "custom") change({ period: undefined, ...days });
    else
      change({ period: next === "this-month" ? undefined : next, from: undefined, to: undefined });
  }

  return (
    <>
      <div className="w-full sm:w-40">
        <Choice label="Period" value={period} onChange={(event) => pick(event.target.value)}>
          {Object.entries(PERIODS).map(([value, label]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </Choice>
      </div>
      {period === "custom" && (
        <div className="grid grid-cols-2 gap-3 max-sm:w-full">
          <DayField
            label="From"
            day={days.from}
            onChange={(from) => change({ ...days, from }, true)}
          />
          <DayField label="To" day={days.to} onChange={(to) => change({ ...days, to }, true)} />
        </div>
      )}
    </>
  );
}

type DayProps = { label: string; day: string; onChange: (day: string) => void };

/** Uncontrolled, because the address changes a moment later, and writing it back would undo typing. */
function DayField({ label, day, onChange }: DayProps): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (input.current && input.current !== document.activeElement) input.current.value = day;
  }, [day]);
  return (
    <Field
      ref={input}
      name={label}
      label={label}
      type="date"
      min="2000-01-01"
      max="2999-12-31"
      className="h-9.5 max-sm:h-10.5"
      onChange={({ target }) => target.validity.valid && onChange(target.value)}
      onBlur={({ target }) => {
        if (!target.validity.valid) target.value = day;
      }}
    />
  );
}
