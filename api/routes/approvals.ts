import type { approvalRoutes } from "../../core/api/approvals.ts";
import { listApprovals } from "../../db/approvals.ts";
import { decide, requireApproval } from "../decide.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";
import { type Follow, serverSentEvent } from "../streams.ts";

export function approvalHandlers(
  services: Services,
  follow: Follow,
): Handlers<typeof approvalRoutes> {
  const { db } = services;
  return {
    listApprovals: ({ caller, query }) => listApprovals(db, caller, query),

    watchApprovals: (exchange) =>
      follow(exchange, {
        format: "events",
        topic: "inbox",
        pull: async () => ({ text: serverSentEvent({ type: "inbox.changed" }) }),
      }),

    getApproval: ({ caller, params }) => requireApproval(db, params.id, caller),

    decide: ({ caller, params, body }) => decide(services, caller, params.id, body),
  };
}
