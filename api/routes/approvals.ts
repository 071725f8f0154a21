import type { approvalRoutes } from "../../core/api/approvals.ts";
import { scrub } from "../../core/masking.ts";
import { listApprovals } from "../../db/approvals/read.ts";
import { readSecrets } from "../../db/secrets.ts";
import { answerUnknownOutcome, listUnknownOutcomes } from "../../db/unknown-outcomes.ts";
import { decide, edit, requireApproval } from "../decide.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";
import { type Follow, serverSentEvent } from "../streams.ts";

export function approvalHandlers(
  services: Services,
  follow: Follow,
): Handlers<typeof approvalRoutes> {
  const { db, keys } = services;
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

    editApproval: ({ caller, params, body }) => edit(services, caller, params.id, body),

    listUnknownOutcomes: ({ caller, query }) => listUnknownOutcomes(db, caller, query),

    async answerUnknownOutcome({ caller, params, body: { happened, note = "" } }) {
      await answerUnknownOutcome(db, caller, params.callId, {
        happened,
        note: scrub(note, await readSecrets(db, keys)),
      });
      return {};
    },
  };
}
