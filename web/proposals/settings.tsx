import type { ReactNode } from "react";

export function ProposalSettings(): ReactNode {
  return null;
}
