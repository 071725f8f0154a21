import type { FastifyRequest } from "fastify";
import type { Output } from "../../core/api/client.ts";
import { type proposalRoutes, WEBHOOK_PATH } from "../../core/api/proposals.ts";
import { maskTrial } from "../../core/cases.ts";
import { Refusal } from "../../core/errors.ts";
import { mask, maskWith } from "../../core/masking.ts";
import type { Caller } from "../../core/people.ts";
import type { Proposal } from "../../core/proposals.ts";
import { type Followup, followUp } from "../../core/workflows.ts";
import { cancelProposal, retryProposal, reviseProposal } from "../../db/proposals/change.ts";
import { listProposals, readProposal, requireProposal } from "../../db/proposals/read.ts";
import { hurryWatchers } from "../../db/proposals/schedule.ts";
import {
  findRepo,
  readConnection,
  removeConnection,
  saveConnection,
  tokenFor,
} from "../../db/proposals/settings.ts";
import { overrideCases, readTrial } from "../../db/proposals/trial.ts";
import { readSecrets } from "../../db/secrets.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";
import { isSignedBy } from "../signatures.ts";

const EVENTS = ["pull_request", "push", "release", "workflow_run"];

function isSigned({ headers, body }: FastifyRequest, secret: string): boolean {
  const [, mac] = String(headers["x-hub-signature-256"]).match(/^sha256=([0-9a-f]{64})$/) ?? [];
  return (
    mac !== undefined && Buffer.isBuffer(body) && isSignedBy(secret, { mac, prefix: "" }, body)
  );
}

export function proposalHandlers(services: Services): Handlers<typeof proposalRoutes> {
  const { db, keys, workflows, proposals } = services;

  async function show(viewer: Caller, id: string): Promise<Proposal> {
    const proposal = await readProposal(db, id, viewer);
    const trial = await readTrial(db, id, viewer);
    // A secret may have been saved since a model said it.
    const maskText = maskWith(trial ? await readSecrets(db, keys) : []);
    return { ...proposal, trial: trial && maskTrial(trial, maskText) };
  }

  async function act(viewer: Caller, id: string, work: () => Promise<Followup>): Promise<Proposal> {
    await requireProposal(db, { id, viewer });
    await followUp(workflows, await work());
    return show(viewer, id);
  }

  async function showSettings(): Promise<Output<"getProposalSettings">> {
    const webhookUrl = services.settings.ROVE_URL + WEBHOOK_PATH;
    const saved = await readConnection(db, keys.secret);
    if (!saved) return { settings: null, webhookUrl };
    const { repo, workflowPath, merge, webhookSecret } = saved;
    const hasWebhookSecret = webhookSecret !== undefined;
    return { settings: { repo, workflowPath, merge, hasWebhookSecret }, webhookUrl };
  }

  return {
    listProposals: async ({ caller, query }) => ({
      ...(await listProposals(db, { ...query, viewer: caller })),
      isSetUp: (await findRepo(db)) !== undefined,
    }),

    getProposal: ({ caller, params }) => show(caller, params.id),

    reviseProposal: ({ caller, params: { id }, body }) =>
      act(caller, id, async () => {
        await proposals.checkDraft(body);
        return reviseProposal(db, caller, id, body);
      }),

    retryProposal: ({ caller, params: { id } }) =>
      act(caller, id, () => retryProposal(db, caller, id)),

    cancelProposal: ({ caller, params: { id } }) =>
      act(caller, id, () => cancelProposal(db, caller, id)),

    overrideCases: ({ caller, params: { id }, body: { commit, reason } }) =>
      act(caller, id, async () =>
        overrideCases(db, caller, id, {
          commit,
          reason: mask(reason, await readSecrets(db, keys)),
        }),
      ),

    async rollBackProposal({ caller, params: { id } }) {
      await proposals.rollBack(caller, id);
      return show(caller, id);
    },

    getProposalSettings: showSettings,

    async saveProposalSettings({ caller, body }) {
      const change = { ...body, token: tokenFor(body, await readConnection(db, keys.secret)) };
      const warning = await proposals.checkAccess(change);
      await saveConnection(db, keys.secret, caller, change);
      await Promise.all((await hurryWatchers(db, body.repo)).map(workflows.wakeJob));
      return { ...(await showSettings()), warning };
    },

    async removeProposalSettings({ caller }) {
      await removeConnection(db, caller);
      return showSettings();
    },

    // Nothing in the body is read, so a replayed or mistaken event costs only a look.
    async receiveGitHubEvent({ request }) {
      const saved = await readConnection(db, keys.secret);
      if (!saved?.webhookSecret || !isSigned(request, saved.webhookSecret))
        throw new Refusal(401, "The request has no valid signature by the saved webhook secret.");
      if (EVENTS.includes(String(request.headers["x-github-event"])))
        await Promise.all((await hurryWatchers(db, saved.repo)).map(workflows.wakeJob));
      return {};
    },
  };
}
