import type { ComponentProps, ReactNode } from "react";

type Props = { on: boolean } & ComponentProps<"button">;

/** Give it an `aria-label`, or an `id` for a label to point at. */
export function Switch({ on, ...button }: Props): ReactNode {
  return (
    <button
      type="button"
      role="switch"
      aria-checked={on}
      {...button}
      className="h-6 w-10 shrink-0 rounded-full bg-muted/70 p-0.5 aria-checked:bg-accent"
    >
      <span
        className={`block size-5 rounded-full bg-card motion-safe:transition-transform ${on ? "translate-x-4" : ""}`}
      />
    </button>
  );
}
