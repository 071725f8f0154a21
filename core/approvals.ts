import { z } from "zod";
import {
  CANCELLED_OUTCOME,
  type Outcome,
  OutcomeStatus,
  staleOutcome,
  TOOL_CHANGED,
} from "./calls.ts";
import { JsonObject } from "./json.ts";
import { Channel, isGuest, Named, type Person } from "./people.ts";
import { countsFor, describeApprovers, isNamedBy, Requirement } from "./policy/requirements.ts";
import { Window } from "./policy/windows.ts";
import { revealed } from "./text.ts";

export const ApprovalStatus = z.enum([
  "pending",
  "approved",
  "denied",
  "expired",
  "cancelled",
  "stale",
]);
export type ApprovalStatus = z.infer<typeof ApprovalStatus>;

const Vote = z.object({
  by: Named,
  at: z.iso.datetime(),
  channel: Channel,
  reason: z.string().optional(),
});

export const Approval = z.object({
  id: z.string(),
  conversationId: z.string(),
  turnId: z.string(),
  callId: z.string(),
  tool: z.string(),
  input: JsonObject,
  summary: z.string(),
  warning: z.string().optional(),
  digest: z.string(),
  status: ApprovalStatus,
  requester: Named,
  /** Set if its conversation is not in the requester's list, as a Slack thread is not. */
  unlisted: z.literal(true).optional(),
  /** The accounts that a guest who asked may also hold. They too are not "someone else". */
  aliases: z.array(z.string()).optional(),
  createdAt: z.iso.datetime(),
  expiresAt: z.iso.datetime(),
  /** All must be met. `approvers` includes those whom reminders have called in so far. */
  requirements: z.array(Requirement.extend({ votes: z.number() })),
  /** The approving votes that count. */
  votes: z.array(Vote),
  /** Those who changed the arguments. Like the requester, they do not count where self-approval is off. */
  editors: z.array(Named),
  /** It may start only while all of these are open. */
  windows: z.array(Window).optional(),
  /** The time that it was approved for. Whoever approves next agrees to it. */
  runAt: z.iso.datetime().optional(),
  /** Set while its call sleeps, and can be revoked. */
  asleepUntil: z.iso.datetime().optional(),
  /** What had changed when its call was about to run. It completes "Asked again, because …". */
  askedAgainBecause: z.string().optional(),
  /** Set once its guarded change has begun. */
  guardId: z.string().optional(),
  remindedAt: z.iso.datetime().optional(),
  /** The vote that settled it. */
  decision: Vote.optional(),
  /** What changed under it, if it is stale. */
  staleBecause: z.string().optional(),
  /** How its call ended, once it has. */
  outcome: OutcomeStatus.optional(),
  /** A person's answer, if that outcome was unknown. */
  happened: z.boolean().optional(),
});
export type Approval = z.infer<typeof Approval>;

export function authorIds({
  requester,
  editors,
  aliases = [],
}: Pick<Approval, "requester" | "editors" | "aliases">): string[] {
  return [...[requester, ...editors].map(({ id }) => id), ...aliases];
}

/** Why this person may not deny or edit the action, or undefined when they may. */
export function whyNotDecider(person: Person, { requirements }: Approval): string | undefined {
  if (requirements.some((requirement) => isNamedBy(requirement, person))) return undefined;
  const approvers = new Set(requirements.flatMap(({ approvers }) => approvers));
  return `Only ${describeApprovers([...approvers])} can decide this request.`;
}

/** Why this person's approval would count for nothing, or undefined when it would count. */
export function whyNotApprover(person: Person, approval: Approval): string | undefined {
  if (approval.requirements.some((each) => countsFor(each, person, authorIds(approval))))
    return undefined;
  const did = approval.editors.some(({ id }) => id === person.id) ? "edited" : "made";
  const objection = isGuest(person)
    ? "This request counts only people who have linked their Rove account."
    : `You ${did} this request, so someone else must approve it.`;
  return whyNotDecider(person, approval) ?? objection;
}

export function hasVoted({ id }: Pick<Person, "id">, { votes }: Approval): boolean {
  return votes.some(({ by }) => by.id === id);
}

export function isSatisfied({ requirements }: Approval): boolean {
  return requirements.every(({ votes, approvals }) => votes >= approvals);
}

/** One sentence on how an approval stands, naming who decided and when. */
export function describeStatus({ status, decision, expiresAt, staleBecause }: Approval): string {
  const by = decision ? ` by ${decision.by.name} at ${decision.at}` : "";
  const sentences: Record<ApprovalStatus, string> = {
    pending: `This request is waiting until ${expiresAt}.`,
    approved: `This request was already approved${by}.`,
    denied: `This request was already denied${by}.`,
    expired: `This request expired at ${expiresAt}.`,
    cancelled: "This request was withdrawn when its turn was stopped.",
    stale: `This request is void, because ${staleBecause ?? TOOL_CHANGED}.`,
  };
  return sentences[status];
}

/** The result of a call whose approval ended without a yes. */
export function refusedOutcome({ status, decision, staleBecause }: Approval): Outcome | undefined {
  switch (status) {
    case "pending":
    case "approved":
      return undefined;
    case "denied": {
      const reason = decision?.reason ? ` Reason: ${decision.reason}` : "";
      return { status, output: `Not run: denied by ${decision?.by.name}.${reason}` };
    }
    case "expired":
      return { status, output: "Not run: the request expired before anyone approved it." };
    case "cancelled":
      return CANCELLED_OUTCOME;
    case "stale":
      return staleOutcome(staleBecause);
  }
}

/**
 * A call's arguments as people are shown them, with nothing left out and nothing invisible: the
 * command, if it has one, then every other argument by name.
 */
export function showInput(input: JsonObject): { command?: string; fields: [string, string][] } {
  const { command } = input;
  const fields = Object.entries(input)
    .filter(([name]) => name !== "command" || typeof command !== "string")
    .map(([name, value]): [string, string] => [
      revealed(name),
      revealed(typeof value === "string" ? value : JSON.stringify(value)),
    ]);
  return typeof command === "string" ? { command: revealed(command), fields } : { fields };
}
