import { z } from "zod";
import { Approval, ApprovalStatus } from "../approvals.ts";
import { UnknownOutcome } from "../calls.ts";
import { JsonObject } from "../json.ts";
import { ById, CallId, Empty, Page, Paging, type Routes } from "./route.ts";

export const Decision = z.object({
  decision: z.enum(["approve", "deny"]),
  /** The digest of the action that the person was shown. */
  digest: z.string().max(128),
  reason: z.string().trim().max(2000).optional(),
});
export type Decision = z.infer<typeof Decision>;

export const approvalRoutes = {
  listApprovals: {
    method: "GET",
    path: "/api/approvals",
    summary: "List approvals, newest first. Members see those that they made or may decide",
    access: "person",
    query: Paging.extend({ status: z.enum([...ApprovalStatus.options, "settled"]).optional() }),
    response: Page(Approval).extend({ pending: z.number() }),
  },
  watchApprovals: {
    method: "GET",
    path: "/api/approvals/events",
    summary:
      'Server-sent events: {"type":"inbox.changed"} at once, then whenever approvals, unknown outcomes or the freeze may have changed',
    access: "person",
  },
  getApproval: {
    method: "GET",
    path: "/api/approvals/:id",
    summary: "Describe an approval",
    access: "person",
    params: ById,
    response: Approval,
  },
  decide: {
    method: "POST",
    path: "/api/approvals/:id/decision",
    summary:
      "Vote. One denial ends it; it stays pending until every rule has its approvals. 403 if it is not yours to decide; 409 if it is settled or has changed",
    access: "person",
    params: ById,
    body: Decision,
    response: Approval,
  },
  editApproval: {
    method: "POST",
    path: "/api/approvals/:id/edit",
    summary:
      "Replace the arguments. That makes a new action: policy is checked again and earlier votes are void",
    access: "person",
    params: ById,
    body: z.object({ digest: Decision.shape.digest, input: JsonObject }),
    response: Approval,
  },
  listUnknownOutcomes: {
    method: "GET",
    path: "/api/unknown-outcomes",
    summary: "List calls that may or may not have happened and have no answer yet, newest first",
    access: "person",
    query: Paging,
    response: Page(UnknownOutcome).extend({ total: z.number() }),
  },
  answerUnknownOutcome: {
    method: "POST",
    path: "/api/unknown-outcomes/:callId/answer",
    summary: "Say whether a call happened. Its requester, approvers and admins may",
    access: "person",
    params: z.object({ callId: CallId }),
    body: z.object({ happened: z.boolean(), note: Decision.shape.reason }),
    response: Empty,
  },
} as const satisfies Routes;
