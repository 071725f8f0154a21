import { type ComponentProps, type ReactNode, useId } from "react";

/** A labelled list of options, one of which is chosen. */
export function Choice({
  label,
  ...select
}: { label: string } & ComponentProps<"select">): ReactNode {
  const id = useId();
  return (
    <div>
      <label htmlFor={id} className="mb-1.5 block font-medium">
        {label}
      </label>
      <select
        id={id}
        {...select}
        className="block h-9.5 w-full rounded-lg border border-edge bg-card px-2 -outline-offset-1 max-sm:h-10.5 max-sm:text-base"
      />
    </div>
  );
}
