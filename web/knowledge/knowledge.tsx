import type { ReactNode } from "react";

export function Knowledge(): ReactNode {
  return null;
}
