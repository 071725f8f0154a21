import type { ReactNode } from "react";

/** Stands in for a lesser list that is empty. A screen's main list has `Empty`. */
export function None({ children }: { children: ReactNode }): ReactNode {
  return <p className="rounded-xl border px-4 py-3 text-muted">{children}</p>;
}
