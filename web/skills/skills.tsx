import type { ReactNode } from "react";

export function Skills(): ReactNode {
  return null;
}
