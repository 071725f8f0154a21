/** What a signed channel is told of a request. Its decisions are checked against the same text. */
import type { Approval } from "../approvals.ts";
import { showArguments } from "../arguments.ts";
import { revealed } from "../text.ts";

export const MAX_EVENT_BYTES = 65_536;
export const MAX_TEXT_LENGTH = 4000;
export const MAX_ANSWER_LENGTH = 16_000;
const MAX_DETAIL_LENGTH = 24_000;

function detailOf({ input }: Approval): string {
  const { command, fields } = showArguments(input);
  return [command ?? [], fields.map(([name, value]) => `${name}: ${value}`)].flat().join("\n");
}

/** Why the channel may only deny it. A decision there names no digest, so it cannot tell an edit from the original. */
export function whyOnlyDeniable(approval: Approval): string | undefined {
  if (approval.editors.length > 0) return "was edited";
  return detailOf(approval).length > MAX_DETAIL_LENGTH ? "is too long to show here" : undefined;
}

export function describeRequest(approval: Approval, roveUrl: string): string {
  const { id, tool, summary, warning } = approval;
  const objection = whyOnlyDeniable(approval);
  if (objection)
    return `The request with approval ${id} ${objection}. Deny it here, or read and decide it at ${roveUrl}/approvals?id=${id}`;
  return [
    `Approval ${id}`,
    `Tool: ${revealed(tool)}`,
    warning ? `${summary} ${warning}` : summary,
    detailOf(approval) || "(no arguments)",
    "An admin of this channel can answer approve or deny.",
  ].join("\n");
}
