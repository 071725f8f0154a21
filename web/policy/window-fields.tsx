import type { ReactNode } from "react";
import { DAYS } from "../../core/policy/windows.ts";
import { Checkbox, Field, Fieldset } from "../ui/form.tsx";
import type { WindowFields as Fields } from "./rule-fields.ts";

type Props = { window: Fields | undefined; onChange: (window: Fields | undefined) => void };

export function WindowFields({ window, onChange }: Props): ReactNode {
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  const suggested = { days: [...DAYS], from: "22:00", to: "06:00", timeZone };
  return (
    <>
      <Checkbox
        label="It may start only at certain times"
        checked={window !== undefined}
        onChange={({ target }) => onChange(target.checked ? suggested : undefined)}
      />
      {window && (
        <Fieldset
          name="window"
          label="Opens on"
          hint="At any other time, a call sleeps until the window opens. An end before the start is on the next day."
        >
          <div className="mb-4 flex flex-wrap gap-x-4 gap-y-2">
            {DAYS.map((day) => (
              <Checkbox
                key={day}
                name="window"
                label={day.charAt(0).toUpperCase() + day.slice(1)}
                checked={window.days.includes(day)}
                onChange={({ target }) => {
                  const days = DAYS.filter((each) =>
                    each === day ? target.checked : window.days.includes(each),
                  );
                  onChange({ ...window, days });
                }}
              />
            ))}
          </div>
          <div className="grid grid-cols-2 gap-3 sm:grid-cols-[1fr_1fr_2fr] max-sm:*:last:col-span-2">
            {INPUTS.map(([name, label, more]) => (
              <Field
                key={name}
                name={`window.${name}`}
                label={label}
                autoComplete="off"
                {...more}
                value={window[name]}
                onChange={({ target }) => onChange({ ...window, [name]: target.value })}
              />
            ))}
          </div>
          <datalist id="time-zones">
            {Intl.supportedValuesOf("timeZone").map((zone) => (
              <option key={zone} value={zone} />
            ))}
          </datalist>
        </Fieldset>
      )}
    </>
  );
}

// Not `type="time"`, which cannot hold the 24:00 that ends a day.
const INPUTS = [
  ["from", "From", { placeholder: "22:00" }],
  ["to", "To", { placeholder: "06:00" }],
  ["timeZone", "Time zone", { list: "time-zones" }],
] as const;
