import type { ReactNode } from "react";

type Props<T extends string> = {
  name: string;
  label: string;
  options: Record<T, string>;
  value: T;
  onChange: (value: T) => void;
};

/** Radio buttons that look like one switch. */
export function Segments<T extends string>({
  name,
  label,
  options,
  value,
  onChange,
}: Props<T>): ReactNode {
  return (
    <div role="radiogroup" aria-label={label} className="flex h-9 rounded-lg border bg-well p-0.5">
      {(Object.entries(options) as [T, string][]).map(([option, text]) => (
        <label
          key={option}
          className="relative grid flex-1 place-items-center rounded-md border border-transparent px-3 font-medium text-muted outline-brand has-checked:border-edge has-checked:bg-card has-checked:text-ink has-focus-visible:outline-2"
        >
          <input
            type="radio"
            name={name}
            checked={option === value}
            onChange={() => onChange(option)}
            className="absolute inset-0 size-full cursor-pointer opacity-0"
          />
          {text}
        </label>
      ))}
    </div>
  );
}
