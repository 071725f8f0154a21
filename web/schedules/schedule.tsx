import type { ReactNode } from "react";

export function SchedulePage(): ReactNode {
  return null;
}
