/** A proposal's three approvals. Each is an errand whose call does nothing: the workflow acts on its being allowed. */
import { z } from "zod";
import type { Action } from "../../core/calls.ts";
import { whyStopped } from "../../core/cases.ts";
import { canonicalJson, type JsonObject, mapStrings } from "../../core/json.ts";
import { maskWith } from "../../core/masking.ts";
import type { Actor } from "../../core/people.ts";
import { FailedCheck } from "../../core/plugins/release.ts";
import { APPROVAL_TOOLS, shortCommit } from "../../core/proposals.ts";
import { isHigher } from "../../core/proposals-package.ts";
import { followUp } from "../../core/workflows.ts";
import { readRow as readApproval, toApproval } from "../../db/approvals/read.ts";
import type { Db } from "../../db/database.ts";
import { readErrand, startErrand } from "../../db/errands.ts";
import { findPerson } from "../../db/people.ts";
import { lockUnchanged, noticeOf, writeMove } from "../../db/proposals/move.ts";
import { listProposals, type ProposalRow, readRow } from "../../db/proposals/read.ts";
import type { TrialFacts } from "../../db/proposals/tables.ts";
import { readSecrets } from "../../db/secrets.ts";
import type { Basics } from "../services.ts";
import { digestOf } from "../tools/admit.ts";
import { InvalidInput, type Tool } from "../tools/tool.ts";
import { type Look, move, refuseFrozen } from "./step.ts";

export const APPROVAL_SECONDS = 7 * 86_400;

type Request = Pick<Action, "summary" | "warning"> & {
  step: keyof typeof APPROVAL_TOOLS;
  input: JsonObject;
  /** Completes "approval to …". */
  purpose: string;
};

function warningOf(trial: TrialFacts | undefined): string | undefined {
  const stopped = whyStopped(trial?.outcome ?? []);
  const consequence = trial?.override
    ? `${trial.override.by} overrode that.`
    : "Without an admin's override, this commit cannot be activated.";
  return stopped && `${stopped} ${consequence}`;
}

function requestOf({ step, repo, draft, facts }: ProposalRow): Request | undefined {
  const { pull, review, trial, verified, replaces, unreviewed = [] } = facts;
  if (step === "publish") {
    const summary = `Publishes all of this to ${repo} on GitHub, as a commit and a draft pull request. Whoever can read that repository will see it.`;
    return { step, input: draft, summary, purpose: `publish it to ${repo}` };
  }
  if (!pull || !review) return undefined;
  const { commit, changes, pluginId: plugin, version } = review;
  const warning = warningOf(trial);
  if (step === "review") {
    const summary =
      "Accepts exactly this commit for merging, which Rove does itself if an admin has set it to. A later push needs a new review.";
    const cases = trial?.outcome && { testCases: trial.outcome };
    const input = { pullRequest: pull.url, commit, ...cases, changes };
    return { step, input, summary, warning, purpose: `merge commit ${shortCommit(commit)}` };
  }
  if (step !== "activate" || !verified) return undefined;
  const { digest, permissions } = verified;
  const warnings = [
    warning,
    replaces && isHigher(replaces.version, version) && "The active version is newer.",
    unreviewed.length > 0 &&
      "It also changes things that this proposal's review did not show. Read them before you approve.",
  ];
  return {
    step,
    input: {
      ...{ plugin, version, replaces: replaces?.version ?? "nothing", digest },
      permissions: permissions.length > 0 ? permissions : "none",
      ...(trial?.override && { reasonForOverride: trial.override.reason }),
      ...(unreviewed.length > 0 && { alsoChanges: unreviewed }),
    },
    summary: "Activates this verified release for everyone, from the next turn on.",
    warning: warnings.filter(Boolean).join(" ") || undefined,
    purpose: `activate version ${version} of ${plugin}`,
  };
}

function actionOf(row: ProposalRow, { step, summary, warning, input: own }: Request): Action {
  const tool = APPROVAL_TOOLS[step];
  const input = { proposal: row.number, repository: row.repo, ...own };
  const needsAdmin = step === "activate";
  const subject = { tool, input, needsPerson: true, repeatable: true, needsAdmin };
  return { tool, input, revision: row.id, summary, warning, subject };
}

export function createApprovalTools(db: Db): Tool[] {
  return Object.entries(APPROVAL_TOOLS).map(([step, name]) => ({
    spec: {
      name,
      description: `The approval that a proposal needs at its ${step} step.`,
      inputSchema: { type: "object" },
    },
    async prepare(input) {
      const number = z.int32().catch(0).parse(input.proposal);
      const [found] = (await listProposals(db, { number, limit: 1 })).items;
      const row = found?.status === "open" && (await readRow(db, found.id));
      const request = row && requestOf(row);
      const action = row && request && actionOf(row, request);
      if (action && action.tool === name && canonicalJson(action.input) === canonicalJson(input))
        return action;
      throw new InvalidInput(
        "This must say exactly what the proposal does now. To change that, revise the proposal or push to its pull request.",
      );
    },
    run: async () => ({ status: "succeeded", output: "Approved. The proposal goes on." }),
  }));
}

export async function refuseSecrets({ db, keys }: Basics, value: JsonObject): Promise<void> {
  const masked = mapStrings(value, maskWith(await readSecrets(db, keys)));
  if (JSON.stringify(masked) !== JSON.stringify(value))
    throw new FailedCheck("secret", "The proposal holds one of Rove's own secrets. Take that out.");
}

function describeWait({ step, purpose }: Request): string {
  return `Waiting for ${step === "activate" ? "an admin's approval" : "approval"} to ${purpose}.`;
}

async function ask(look: Look, request: Request): Promise<void> {
  const action = actionOf(look.row, request);
  await refuseSecrets(look, action.input);
  const news = {
    change: `asked for approval to ${request.step} the proposal`,
    text: describeWait(request),
    isQuiet: true,
  };
  const errand = await lockUnchanged(look.db, look.row, async (tx, row) => {
    // Asked now, it would only be denied.
    await refuseFrozen(tx);
    const started = await startErrand(tx, {
      conversationId: row.conversationId ?? undefined,
      by: row.asker,
      notice: noticeOf(row, news),
      call: { action, digest: digestOf(action) },
      approvalSeconds: APPROVAL_SECONDS,
      job: { kind: "proposal", id: row.id },
    });
    await writeMove(tx, row, { errandId: started.turnId, news });
    return started;
  });
  await followUp(look.workflows, errand);
}

/** Where several approved an activation, it is made in an admin's name. */
async function readApprovers(db: Db, approvalId: string): Promise<{ by: Actor; names: string }> {
  const votes = toApproval(await readApproval(db, approvalId)).votes;
  const people = await Promise.all(votes.map(({ by }) => findPerson(db, by.id)));
  const vote = votes[people.findIndex((person) => person?.role === "admin")] ?? votes.at(-1);
  if (!vote) throw new FailedCheck("approval", "Its approvers have lost their authority.");
  const names = new Intl.ListFormat("en-GB").format(votes.map(({ by }) => by.name));
  return { by: { id: vote.by.id, channel: vote.channel }, names };
}

/**
 * Asks for the approval of the step that the proposal is at, or takes up its answer. A yes is copied
 * to `facts.approvedBy`, and a no is thrown. Gives the standing while the answer is awaited.
 */
export async function seekApproval(look: Look): Promise<string | undefined> {
  const { db, row } = look;
  const request = requestOf(row);
  if (!request) throw new Error("This step has nothing to approve");
  // An errand is gone if its conversation was deleted first.
  const errand = row.errandId ? await readErrand(db, row.errandId) : undefined;
  if (!errand) return void (await ask(look, request));
  const { purpose, step } = request;
  if (errand.status === "waiting" || errand.status === "running") return describeWait(request);
  if (!errand.wasAllowed || !errand.approvalId) {
    const reason = (errand.output ?? "").replace(/^Not run[.:] /, "");
    throw new FailedCheck("approval", `No approval to ${purpose}: ${reason}`);
  }
  const { by, names } = await readApprovers(db, errand.approvalId);
  const text = `${names} gave approval to ${purpose}.`;
  // The conversation has the approval's own card, and the step's news follows.
  const news = { by, change: `gave approval to ${step} the proposal`, text, isQuiet: true };
  return move(look, { errandId: null, facts: { approvedBy: by }, news });
}
