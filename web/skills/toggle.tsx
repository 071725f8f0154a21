import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useId } from "react";
import { Switch } from "../ui/switch.tsx";

type Props = {
  label: string;
  /** What is switched, for a row among many. */
  subject: string;
  on: boolean;
  onSwitch: (on: boolean) => Promise<unknown>;
  onError: (error: Error | null) => void;
};

/** A switch that saves at once, and goes back if that fails. */
export function Toggle({ label, subject, on, onSwitch, onError }: Props): ReactNode {
  const save = useMutation({ mutationFn: onSwitch, onMutate: () => onError(null), onError });
  const id = useId();
  return (
    <div className="flex h-8 items-center gap-2 px-2.5 text-[13px] text-muted">
      <Switch
        id={id}
        on={save.isPending ? save.variables : on}
        aria-label={`${label}: ${subject}`}
        onClick={() => save.isPending || save.mutate(!on)}
      />
      <label htmlFor={id}>{label}</label>
    </div>
  );
}
