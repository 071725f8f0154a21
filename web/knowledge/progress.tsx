import type { ReactNode } from "react";

type Props = { label: string; done: number; total: number };

export function Progress({ label, done, total }: Props): ReactNode {
  return (
    <div role="status" className="space-y-1.5">
      <p className="text-[13px] text-muted tabular-nums">{label}</p>
      <div aria-hidden className="h-1.5 overflow-hidden rounded-full bg-hover">
        <div className="h-full bg-accent" style={{ width: `${(100 * done) / total}%` }} />
      </div>
    </div>
  );
}
