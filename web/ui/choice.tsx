import type { ComponentProps, ReactNode } from "react";
import { Labels } from "./form.tsx";

/** A labelled list of options, one of which is chosen. */
export function Choice({
  label,
  hint,
  ...select
}: { label: string; hint?: string } & ComponentProps<"select">): ReactNode {
  return (
    <Labels name={select.name ?? ""} label={label} hint={hint}>
      {(props) => (
        <select
          {...props}
          {...select}
          className="block h-9.5 w-full rounded-lg border border-edge bg-card px-2 -outline-offset-1 aria-invalid:border-bad aria-invalid:outline-bad max-sm:h-10.5 max-sm:text-base"
        />
      )}
    </Labels>
  );
}
