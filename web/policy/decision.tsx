import { Ban, Check, Hand } from "lucide-react";
import type { ReactNode } from "react";
import type { Requirement } from "../../core/policy/requirements.ts";
import { describeApprovers } from "../../core/policy/requirements.ts";
import type { Rule } from "../../core/policy/rules.ts";
import { Badge } from "../ui/notice.tsx";

export const DECISIONS = { allow: "Allow", ask: "Ask", deny: "Deny" };

const LOOKS = {
  allow: { tone: "good", Icon: Check },
  ask: { tone: "warn", Icon: Hand },
  deny: { tone: "bad", Icon: Ban },
} as const;

export function Decision({ decision }: Pick<Rule, "decision">): ReactNode {
  const { tone, Icon } = LOOKS[decision];
  return (
    <Badge tone={tone}>
      <Icon className="size-3!" />
      {DECISIONS[decision]}
    </Badge>
  );
}

/** As a rule would write it, such as 1h30m. */
export function duration(seconds: number): string {
  const parts = {
    d: Math.floor(seconds / 86_400),
    h: Math.floor(seconds / 3600) % 24,
    m: Math.floor(seconds / 60) % 60,
    s: seconds % 60,
  };
  return Object.entries(parts)
    .map(([unit, count]) => (count > 0 ? `${count}${unit}` : ""))
    .join("");
}

export function describeReminders({ reminders }: Requirement): string[] {
  return reminders.map(({ afterSeconds, approvers }) =>
    approvers.length > 0
      ? `after ${duration(afterSeconds)} also ${describeApprovers(approvers)}`
      : `reminder after ${duration(afterSeconds)}`,
  );
}
