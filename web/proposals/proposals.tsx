import type { ReactNode } from "react";

export function Proposals(): ReactNode {
  return null;
}
