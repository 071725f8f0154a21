import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";

type Props = {
  label: string;
  /** What is switched, for a row among many. */
  subject?: string;
  on: boolean;
  onSwitch: (on: boolean) => Promise<unknown>;
  onError: (error: Error | null) => void;
};

/** A switch that saves at once, and goes back if that fails. */
export function Toggle({ label, subject, on, onSwitch, onError }: Props): ReactNode {
  const save = useMutation({ mutationFn: onSwitch, onMutate: () => onError(null), onError });
  const shown = save.isPending ? save.variables : on;
  return (
    <button
      type="button"
      role="switch"
      aria-checked={shown}
      aria-label={subject ? `${label}: ${subject}` : label}
      onClick={() => save.isPending || save.mutate(!on)}
      className="group flex h-8 items-center gap-2 rounded-lg px-2.5 text-[13px] text-muted hover:text-ink"
    >
      <span className="flex w-8 rounded-full border border-edge bg-well p-0.5 group-aria-checked:justify-end group-aria-checked:border-accent group-aria-checked:bg-accent">
        <span className="size-3.5 rounded-full bg-muted group-aria-checked:bg-on-accent" />
      </span>
      {label}
    </button>
  );
}
