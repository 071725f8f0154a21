import type { ReactNode } from "react";

export function Cases(): ReactNode {
  return null;
}
