import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";

type Props = {
  line: ReactNode;
  startsOpen?: boolean;
  /** Rendered only while it is open. */
  children: ReactNode;
};

/** One line of a `List`, with more behind it. */
export function UnfoldingRow({ line, startsOpen, children }: Props): ReactNode {
  const [open, setOpen] = useState(startsOpen);
  if (!children) return <li className="py-2.5 pr-4 pl-9.5">{line}</li>;
  return (
    <li>
      <details open={open} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary className="flex items-center gap-2 rounded-xl px-4 py-2.5 -outline-offset-2">
          <ChevronRight className={`size-3.5 text-muted ${open ? "rotate-90" : ""}`} />
          <span className="min-w-0">{line}</span>
        </summary>
        {open && <div className="px-4 pb-3">{children}</div>}
      </details>
    </li>
  );
}
