import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";

type Props = {
  label: string /** Rules it off across the column. */;
  divider?: boolean;
  children: ReactNode;
};

const RULES =
  "gap-3 text-[13px] before:flex-1 before:border-line before:border-t after:flex-1 after:border-line after:border-t";

/** One quiet line that unfolds. */
export function Fold({ label, divider, children }: Props): ReactNode {
  return (
    <details className="group wrap-anywhere text-muted">
      <summary
        className={`flex list-none items-center rounded-sm hover:text-ink ${divider ? RULES : "w-fit max-w-full"}`}
      >
        <span className="flex min-w-0 items-center gap-1">
          <ChevronRight className="size-3.5 group-open:rotate-90" />
          <span className="truncate">{label}</span>
        </span>
      </summary>
      <div className="mt-2 ml-1.5 space-y-2 overflow-hidden whitespace-pre-wrap border-l pl-4 text-[13px]/5.5">
        {children}
      </div>
    </details>
  );
}
