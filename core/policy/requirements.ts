import { z } from "zod";
import { isGuest, type Person } from "../people.ts";
import { plural } from "../text.ts";
import { durationSeconds, type Policy, type Rule, ruleName } from "./rules.ts";

/** What one rule asks of an approval. All of an approval's requirements must be met. */
export const Requirement = z.object({
  rule: z.string(),
  reason: z.string().optional(),
  approvals: z.number(),
  /** Roles and email addresses. */
  approvers: z.array(z.string()),
  selfApproval: z.boolean(),
  reminders: z.array(z.object({ afterSeconds: z.number(), approvers: z.array(z.string()) })),
});
export type Requirement = z.infer<typeof Requirement>;

/** One of Rove's own requirements: one admin or approver, who may be the requester. */
export function basicRequirement(rule: string, reason: string): Requirement {
  return {
    rule,
    reason,
    approvals: 1,
    approvers: ["admin", "approver"],
    selfApproval: true,
    reminders: [],
  };
}

export function requirementOf(rule: Rule): Requirement {
  const basic = basicRequirement(ruleName(rule), "");
  return {
    rule: basic.rule,
    reason: rule.reason,
    approvals: rule.approvals ?? basic.approvals,
    approvers: rule.approvers ?? basic.approvers,
    selfApproval: rule.selfApproval ?? basic.selfApproval,
    reminders: (rule.remind ?? []).map(({ after, approvers = [] }) => ({
      afterSeconds: durationSeconds(after),
      approvers,
    })),
  };
}

/** Adds the people whom the reminders so far have called in. */
export function escalate(requirement: Requirement, remindedSeconds: number): Requirement {
  const called = requirement.reminders.filter(
    ({ afterSeconds }) => afterSeconds <= remindedSeconds,
  );
  const approvers = new Set([
    ...requirement.approvers,
    ...called.flatMap(({ approvers }) => approvers),
  ]);
  return { ...requirement, approvers: [...approvers] };
}

/** Whether meeting it always takes an admin or an approver. */
export function impliesBasic(requirement: Requirement): boolean {
  return escalate(requirement, Number.POSITIVE_INFINITY).approvers.every(
    (name) => name === "admin" || name === "approver",
  );
}

export function isNamedBy(
  { approvers }: Requirement,
  { role, email }: Pick<Person, "role" | "email">,
): boolean {
  return approvers.includes(role) || approvers.includes(email);
}

/** `authorIds` are the requester and anyone who edited the action. */
export function countsFor(requirement: Requirement, person: Person, authorIds: string[]): boolean {
  if (!isNamedBy(requirement, person)) return false;
  // A guest may be the requester, or another voter, under a second name.
  if (isGuest(person)) return requirement.approvals === 1 && requirement.selfApproval;
  return requirement.selfApproval || !authorIds.includes(person.id);
}

export function describeApprovers(approvers: string[]): string {
  const names = approvers.map((name) => (name.includes("@") ? name : `${name}s`));
  return new Intl.ListFormat("en-GB", { type: "disjunction" }).format(names);
}

/** As in "2 approvals from admins or approvers, not counting the requester". */
export function describeRequirement({ approvals, approvers, selfApproval }: Requirement): string {
  return `${plural(approvals, "approval")} from ${describeApprovers(approvers)}${selfApproval ? "" : ", not counting the requester"}`;
}

export function rulesOf(requirements: Requirement[]): string {
  return [...new Set(requirements.map(({ rule }) => rule))].join("; ");
}

export function namesApprover({ rules }: Policy, email: string): boolean {
  return rules.some((rule) =>
    escalate(requirementOf(rule), Number.POSITIVE_INFINITY).approvers.includes(email),
  );
}
