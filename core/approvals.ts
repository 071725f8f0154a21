import { z } from "zod";
import { CANCELLED_OUTCOME, type Outcome } from "./calls.ts";
import { JsonObject } from "./json.ts";
import { Channel, type Person } from "./people.ts";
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

const Named = z.object({ id: z.string(), name: z.string() });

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
  createdAt: z.iso.datetime(),
  expiresAt: z.iso.datetime(),
  /** Present once a person has decided. */
  decision: z
    .object({ by: Named, at: z.iso.datetime(), channel: Channel, reason: z.string().optional() })
    .optional(),
});
export type Approval = z.infer<typeof Approval>;

/** Why this person may not decide the approval, or undefined when they may. */
export function whyNotDecider(person: Person, approval: Approval): string | undefined {
  if (person.role === "member") return "Only admins and approvers can decide approvals.";
  if (approval.warning && person.role !== "admin") {
    return "Only an admin can decide an action that runs outside the sandbox.";
  }
  return undefined;
}

/** One sentence on how an approval stands, naming who decided and when. */
export function describeStatus({ status, decision, expiresAt }: Approval): string {
  const by = decision ? ` by ${decision.by.name} at ${decision.at}` : "";
  const sentences: Record<ApprovalStatus, string> = {
    pending: `This request is waiting until ${expiresAt}.`,
    approved: `This request was already approved${by}.`,
    denied: `This request was already denied${by}.`,
    expired: `This request expired at ${expiresAt}.`,
    cancelled: "This request was withdrawn when its turn was stopped.",
    stale: "This request is void, because what it would do has changed.",
  };
  return sentences[status];
}

/** The result of a call whose approval ended without a yes. */
export function refusedOutcome({ status, decision }: Approval): Outcome | undefined {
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
      return {
        status,
        output:
          "Not run: the request is stale, because the tool or its settings changed after it was " +
          "made. Ask again if it is still needed.",
      };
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
