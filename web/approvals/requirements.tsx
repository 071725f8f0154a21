import { BellRing, Check, CircleCheck, CircleDashed } from "lucide-react";
import type { ReactNode } from "react";
import type { Approval } from "../../core/approvals.ts";
import { describeRequirement } from "../../core/policy/requirements.ts";
import { printable } from "../../core/text.ts";
import { Time } from "../ui/time.tsx";

/** Rove's own requirements, which no rule in the policy is behind. */
const OWN_RULES = new Map([
  ["default", "Default"],
  ["edited", "Edited"],
  ["renewed", "Asked again"],
  ["repeat", "Possible repeat"],
  ["unsandboxed", "Outside the sandbox"],
]);

/** One approval, asked for only because no rule allows the action. A sentence says all there is. */
export function isOrdinary({ requirements }: Approval): boolean {
  return requirements.every(
    ({ rule, approvals, reminders }) =>
      (rule === "default" || rule === "edited") && approvals === 1 && reminders.length === 0,
  );
}

/** What each rule asks for, how far along it is, and who has voted. */
export function Requirements({ requirements, votes, remindedAt }: Approval): ReactNode {
  // `approvers` takes in a reminder's people only once that reminder is due.
  const widened = requirements.some(({ reminders, approvers }) =>
    reminders.some((each) => each.approvers.some((name) => approvers.includes(name))),
  );
  return (
    <div className="wrap-anywhere divide-y rounded-lg border text-[13px]">
      <ul aria-label="Requirements" className="divide-y">
        {requirements.map((requirement, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: two rules may share a name
          <Row key={index} {...requirement} />
        ))}
      </ul>
      {(votes.length > 0 || remindedAt) && (
        <ul aria-label="So far" className="space-y-1.5 px-3 py-2.5 text-muted">
          {votes.map(({ by, at, reason }) => (
            <li key={by.id} className="flex gap-2.5">
              <Check className="mt-px text-good" />
              <span>
                <span className="font-medium text-ink">{by.name}</span> approved · <Time at={at} />
                {reason && <q className="block">{printable(reason)}</q>}
              </span>
            </li>
          ))}
          {remindedAt && (
            <li className="flex gap-2.5">
              <BellRing className="mt-px" />
              <span>
                {widened ? "A reminder called in more people" : "Reminder: this is still waiting"} ·{" "}
                <Time at={remindedAt} />
              </span>
            </li>
          )}
        </ul>
      )}
    </div>
  );
}

function Row(requirement: Approval["requirements"][number]): ReactNode {
  const { rule, reason, votes, approvals } = requirement;
  const met = votes >= approvals;
  const Icon = met ? CircleCheck : CircleDashed;
  return (
    <li className="flex gap-2.5 px-3 py-2.5">
      <Icon className={`mt-px ${met ? "text-good" : "text-muted"}`} />
      <div className="min-w-0 flex-1">
        <p>
          <span className="font-semibold">{OWN_RULES.get(rule) ?? printable(rule)}</span>
          {reason && ` · ${printable(reason)}`}
        </p>
        <p className="text-muted">{describeRequirement(requirement)}</p>
      </div>
      <span className={`shrink-0 font-medium tabular-nums ${met ? "text-good" : ""}`}>
        {Math.min(votes, approvals)} of {approvals}
      </span>
    </li>
  );
}
