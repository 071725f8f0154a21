import { z } from "zod";
import { Approval, ApprovalStatus } from "../approvals.ts";
import { UnknownOutcome } from "../calls.ts";
import { Guard } from "../guards.ts";
import { JsonObject } from "../json.ts";
import { SleepingCall } from "../sleeping.ts";
import { ById, CallId, Empty, Page, Paging, type Routes } from "./route.ts";

export const Decision = z.object({
  decision: z.enum(["approve", "deny"]),
  /** The digest of the action that the person was shown. */
  digest: z.string().max(128),
  reason: z.string().trim().max(2000).optional(),
  /** Approves it for this time, and not for now. */
  runAt: z.iso
    .datetime({
      offset: true,
      error: "Expected a time with its offset, as in 2030-01-31T22:00:00+01:00",
    })
    .optional(),
});
export type Decision = z.infer<typeof Decision>;

/** `mayStop` also says whether this person may dismiss it. */
const SeenGuard = Guard.extend({ mayStop: z.boolean() });
export type SeenGuard = z.infer<typeof SeenGuard>;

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
      'Server-sent events: {"type":"inbox.changed"} at once, then whenever approvals, sleeping calls, guards, unknown outcomes or the freeze may have changed',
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
  listSleepingCalls: {
    method: "GET",
    path: "/api/sleeping-calls",
    summary: "List the calls that wait for their time or their window, newest first",
    access: "person",
    query: Paging,
    response: Page(SleepingCall).extend({ total: z.number() }),
  },
  revokeSleepingCall: {
    method: "POST",
    path: "/api/sleeping-calls/:callId/revoke",
    summary:
      "End a sleeping call, so that it never runs. Its requester, those who may decide it and admins may. 409 if it no longer sleeps",
    access: "person",
    params: z.object({ callId: CallId }),
    body: z.object({ reason: Decision.shape.reason }),
    response: Empty,
  },
  listGuards: {
    method: "GET",
    path: "/api/guards",
    summary:
      "List the guarded changes that are under way or need a person, newest first. `troubled` counts the latter",
    access: "person",
    query: Paging,
    response: Page(SeenGuard).extend({ total: z.number(), troubled: z.number() }),
  },
  getGuard: {
    method: "GET",
    path: "/api/guards/:id",
    summary: "Describe a guarded change",
    access: "person",
    params: ById,
    response: SeenGuard,
  },
  stopGuard: {
    method: "POST",
    path: "/api/guards/:id/stop",
    summary:
      "Keep the change as it is: no further check, and no undo. Admins and those who may decide it may, or its requester if it needed no approval. 409 if it has ended",
    access: "person",
    params: ById,
    body: Empty,
    response: SeenGuard,
  },
  dismissGuard: {
    method: "POST",
    path: "/api/guards/:id/dismiss",
    summary: "Take a guarded change that needed a person out of the inbox",
    access: "person",
    params: ById,
    body: Empty,
    response: SeenGuard,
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
