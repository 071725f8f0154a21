import { setTimeout as sleep } from "node:timers/promises";
import type { retentionRoutes } from "../../core/api/retention.ts";
import { Refusal } from "../../core/errors.ts";
import { mask } from "../../core/masking.ts";
import { followUp } from "../../core/workflows.ts";
import { requireConversation } from "../../db/conversations.ts";
import { deleteConversation, deleteConversationsOf } from "../../db/retention/deletion.ts";
import { forecast, listExpiring } from "../../db/retention/expiry.ts";
import { liftHold, listChannels, listHolds, placeHold } from "../../db/retention/holds.ts";
import { readPeriods, savePeriods } from "../../db/retention/periods.ts";
import { beginSweep, listSweeps } from "../../db/retention/sweeps.ts";
import { readSecrets } from "../../db/secrets.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

/** Long enough for a stopped command to be killed, or for a lost worker's claim to lapse. */
const STOP_WAIT = { tries: 60, delayMs: 250 };

export function retentionHandlers({
  db,
  keys,
  workflows,
}: Services): Handlers<typeof retentionRoutes> {
  const masked = async (text: string): Promise<string> => mask(text, await readSecrets(db, keys));

  return {
    getRetention: () => readPeriods(db),

    setRetention: ({ caller, body }) => savePeriods(db, caller, body),

    previewSweep: ({ query }) => forecast(db, query),

    listExpiring: ({ query }) => listExpiring(db, query),

    async startSweep({ caller }) {
      const sweep = await beginSweep(db, caller);
      void workflows.wakeJob({ kind: "retention", id: "" });
      return sweep;
    },

    listSweeps: ({ query }) => listSweeps(db, query),

    listHolds: async () => ({ items: await listHolds(db), channels: await listChannels(db) }),

    placeHold: async ({ caller, body }) =>
      placeHold(db, caller, { ...body, reason: await masked(body.reason) }),

    async liftHold({ caller, params, body }) {
      await liftHold(db, caller, params.id, await masked(body.reason));
      return {};
    },

    eraseConversationsOf: ({ caller, params }) => deleteConversationsOf(db, caller, params.id),

    async deleteConversation({ caller, params }) {
      const { id } = await requireConversation(db, caller.id, params.id);
      for (let tries = 0; tries < STOP_WAIT.tries; tries++) {
        const { followups, isDeleted } = await deleteConversation(db, caller, id);
        for (const followup of followups) void followUp(workflows, followup);
        if (isDeleted) return {};
        await sleep(STOP_WAIT.delayMs);
      }
      throw new Refusal(
        409,
        "This conversation was stopped, but a call or a post to Slack has not ended yet. Delete it again in a moment.",
      );
    },
  };
}
