import { z } from "zod";
import { Approval, ApprovalStatus } from "../approvals.ts";
import { ById, Page, Paging, type Routes } from "./route.ts";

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
    summary: "List approvals, newest first",
    access: "person",
    query: Paging.extend({ status: ApprovalStatus.optional() }),
    response: Page(Approval).extend({ pending: z.number() }),
  },
  watchApprovals: {
    method: "GET",
    path: "/api/approvals/events",
    summary:
      'Server-sent events: {"type":"inbox.changed"} at once, then whenever the list may have changed',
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
      "Approve or deny. 403 if it is not yours to decide; 409 if it is settled or has changed",
    access: "person",
    params: ById,
    body: Decision,
    response: Approval,
  },
} as const satisfies Routes;
