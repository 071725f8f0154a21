import type { ReactNode } from "react";

export function Plugins(): ReactNode {
  return null;
}
