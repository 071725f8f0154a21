import type { ReactNode } from "react";
import { RUN_LABELS, type Run } from "../../core/schedules.ts";
import { Badge, type Tone } from "../ui/notice.tsx";

const TONES: Record<Run["status"], Tone> = {
  waiting: "neutral",
  running: "accent",
  asking: "warn",
  answered: "good",
  cancelled: "neutral",
  limit: "bad",
  failed: "bad",
  skipped: "neutral",
  dropped: "bad",
};

export function RunBadge({ run: { status } }: { run: Run }): ReactNode {
  return <Badge tone={TONES[status]}>{RUN_LABELS[status]}</Badge>;
}
