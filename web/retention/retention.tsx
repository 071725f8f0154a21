import type { ReactNode } from "react";

export function Retention(): ReactNode {
  return null;
}
