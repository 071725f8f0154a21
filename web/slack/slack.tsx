import type { ReactNode } from "react";

export function Slack(): ReactNode {
  return null;
}
