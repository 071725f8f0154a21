import type { ReactNode } from "react";

export function ProposalPage(): ReactNode {
  return null;
}
