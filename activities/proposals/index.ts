import type { Installer } from "../../core/plugins/installer.ts";
import type { Progress, ProposalActivities, ProposalAdapter, Step } from "../../core/proposals.ts";
import type { Tx } from "../../db/database.ts";
import { listDue } from "../../db/proposals/schedule.ts";
import { findRepo } from "../../db/proposals/settings.ts";
import { checkAccess } from "../github/access.ts";
import type { Basics, Feature } from "../services.ts";

const WHEN_SET_UP =
  "When someone asks you to remember how something was done, or to learn it for next time, use draft_proposal. You remember nothing until people have reviewed and activated it, so never say that you do.";
const WHEN_NOT =
  "If asked to remember something beyond this conversation, say that an admin can make that possible under Settings → Proposals.";

export function createProposals(
  basics: Basics,
  installer: Installer<Tx>,
): Feature<ProposalActivities> & { adapter: ProposalAdapter } {
  const { db } = basics;
  const load = (): Promise<typeof import("./steps.ts")> => import("./steps.ts");

  async function take(id: string, step: Step): Promise<Progress> {
    const steps = await load();
    return steps.takeStep(basics, id, step, (look) => steps[step](look, installer));
  }

  return {
    async source() {
      if (!(await findRepo(db))) return { instructions: WHEN_NOT };
      const { createModelTools, createApprovalTools } = await load();
      return {
        ownTools: createModelTools(basics),
        errandTools: createApprovalTools(db),
        instructions: WHEN_SET_UP,
      };
    },
    activities: {
      publishProposal: (id) => take(id, "publish"),
      reviewProposal: (id) => take(id, "review"),
      awaitMerge: (id) => take(id, "merge"),
      verifyRelease: (id) => take(id, "release"),
      activateProposal: (id) => take(id, "activate"),
      closeIfCancelled: async (id) => (await load()).closeIfCancelled(basics, id),
    },
    adapter: {
      checkAccess: (settings) => checkAccess(basics, settings),
      checkDraft: async (draft) => (await load()).checkDraft(basics, draft),
      rollBack: async (by, id) => (await load()).rollBack(db, installer, by, id),
    },
    listDue: () => listDue(db),
  };
}
