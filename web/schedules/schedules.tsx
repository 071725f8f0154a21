import type { ReactNode } from "react";

export function Schedules(): ReactNode {
  return null;
}
