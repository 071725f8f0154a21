/** What a signed channel is told of a request. Its decisions are checked against the same text. */
import type { Approval } from "../approvals.ts";
import { argumentTexts, sectionsOf, titleOf } from "../arguments.ts";
import { sentenceText, timingOf } from "../run-time.ts";
import { revealed } from "../text.ts";

export const MAX_EVENT_BYTES = 65_536;
export const MAX_TEXT_LENGTH = 4000;
export const MAX_ANSWER_LENGTH = 16_000;
const MAX_DETAIL_LENGTH = 24_000;

/** Every line of a guarded change's arguments is behind a bar, so that none can pass for the next part's title. */
function detailOf(approval: Approval): string {
  return sectionsOf(approval)
    .map((section, index) => {
      const title = titleOf(section, index);
      const text = argumentTexts(section.input).filter(Boolean).join("\n");
      return title ? [title, ...(text || "(no arguments)").split("\n")].join("\n| ") : text;
    })
    .join("\n");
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
    ...timingOf(approval).map((sentence) => sentenceText(sentence)),
    detailOf(approval) || "(no arguments)",
    "An admin of this channel can answer approve or deny.",
  ].join("\n");
}

export function describeSleep({ id }: Approval, until: string): string {
  const when = sentenceText([new Date(until)]);
  return `The call of approval ${id} sleeps until ${when}. An admin of this channel can answer deny to revoke it.`;
}
