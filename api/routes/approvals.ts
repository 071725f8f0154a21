import type { approvalRoutes } from "../../core/api/approvals.ts";
import { mask } from "../../core/masking.ts";
import { followUp } from "../../core/workflows.ts";
import { listApprovals } from "../../db/approvals/read.ts";
import { listGuards, requireGuard, toSeenGuard } from "../../db/guards/read.ts";
import { dismissGuard } from "../../db/guards/stop.ts";
import { readSecrets } from "../../db/secrets.ts";
import { listSleepingCalls } from "../../db/sleeping/inbox.ts";
import { answerUnknownOutcome, listUnknownOutcomes } from "../../db/unknown-outcomes.ts";
import { decide, edit, requireApproval, revoke, stopGuard } from "../decide.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";
import { type Follow, serverSentEvent } from "../streams.ts";

export function approvalHandlers(
  services: Services,
  follow: Follow,
): Handlers<typeof approvalRoutes> {
  const { db, keys, workflows } = services;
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

    listSleepingCalls: ({ caller, query }) => listSleepingCalls(db, caller, query),

    async revokeSleepingCall({ caller, params, body }) {
      await revoke(services, caller, params.callId, body.reason);
      return {};
    },

    listGuards: ({ caller, query }) => listGuards(db, caller, query),

    getGuard: async ({ caller, params }) => toSeenGuard(await requireGuard(db, params.id, caller)),

    stopGuard: ({ caller, params }) => stopGuard(services, caller, params.id),

    dismissGuard: async ({ caller, params }) => (await dismissGuard(db, caller, params.id)).guard,

    listUnknownOutcomes: ({ caller, query }) => listUnknownOutcomes(db, caller, query),

    async answerUnknownOutcome({ caller, params, body: { happened, note = "" } }) {
      const answered = await answerUnknownOutcome(db, caller, params.callId, {
        happened,
        note: mask(note, await readSecrets(db, keys)),
      });
      void followUp(workflows, answered);
      return {};
    },
  };
}
