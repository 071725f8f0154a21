import type { Installer } from "../../core/plugins/installer.ts";
import type { Progress, ProposalActivities, ProposalAdapter, Step } from "../../core/proposals.ts";
import type { Tx } from "../../db/database.ts";
import { listDue } from "../../db/proposals/schedule.ts";
import { findRepo } from "../../db/proposals/settings.ts";
import { checkAccess } from "../github/access.ts";
import type { Feature, Services } from "../services.ts";

const WHEN_SET_UP =
  "When someone asks you to remember how something was done, or to learn it for next time, use draft_proposal. You remember nothing until people have reviewed and activated it, so never say that you do.";
const WHEN_NOT =
  "If asked to remember something beyond this conversation, say that an admin can make that possible under Settings → Proposals.";

export function createProposals(
  services: Services,
  installer: Installer<Tx>,
): Feature<ProposalActivities> & { adapter: ProposalAdapter } {
  const { db } = services;
  const load = (): Promise<typeof import("./steps.ts")> => import("./steps.ts");

  async function take(id: string, step: Step): Promise<Progress> {
    const steps = await load();
    return steps.takeStep(services, id, step, (look) => steps[step](look, installer));
  }

  return {
    async source() {
      if (!(await findRepo(db))) return { instructions: WHEN_NOT };
      const { createModelTools, createApprovalTools } = await load();
      return {
        ownTools: createModelTools(services),
        errandTools: createApprovalTools(db),
        instructions: WHEN_SET_UP,
      };
    },
    activities: {
      publishProposal: (id) => take(id, "publish"),
      runCases: (id) => take(id, "test"),
      reviewProposal: (id) => take(id, "review"),
      awaitMerge: (id) => take(id, "merge"),
      verifyRelease: (id) => take(id, "release"),
      activateProposal: (id) => take(id, "activate"),
      closeIfCancelled: async (id) => (await load()).closeIfCancelled(services, id),
    },
    adapter: {
      checkAccess: (settings) => checkAccess(services, settings),
      checkDraft: async (draft) => (await load()).checkDraft(services, draft),
      rollBack: async (by, id) => (await load()).rollBack(db, installer, by, id),
    },
    listDue: () => listDue(db),
  };
}
