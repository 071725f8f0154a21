import type { ReactNode } from "react";
import { labelOf, type ProposalSummary, type Status } from "../../core/proposals.ts";
import { Badge, type Tone } from "../ui/notice.tsx";

export const TONES: Record<Status, Tone> = {
  open: "accent",
  blocked: "warn",
  cancelled: "neutral",
  closed: "neutral",
  activated: "good",
  "rolled-back": "neutral",
};

export function ProposalBadge({ proposal }: { proposal: ProposalSummary }): ReactNode {
  return <Badge tone={TONES[proposal.status]}>{labelOf(proposal)}</Badge>;
}
