import type { Installer } from "../../core/plugins/installer.ts";
import type { ProposalActivities, ProposalAdapter } from "../../core/proposals.ts";
import type { Basics, Feature } from "../services.ts";

export function createProposals(
  _basics: Basics,
  _installer: Installer,
): Feature<ProposalActivities, ProposalAdapter> {
  return { activities: {}, adapter: {}, listDue: async () => [] };
}
