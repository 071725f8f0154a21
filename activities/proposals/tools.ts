/** The model's tools. They reach only their own conversation's proposals. Only what touches GitHub needs an approval. */
import { z } from "zod";
import { describeIssues, Refusal } from "../../core/errors.ts";
import type { JsonObject } from "../../core/json.ts";
import type { Caller } from "../../core/people.ts";
import { Draft, labelOf, type ProposalSummary, pathOf } from "../../core/proposals.ts";
import { type Followup, followUp } from "../../core/workflows.ts";
import {
  addProposal,
  cancelProposal,
  readCaller,
  reviseProposal,
} from "../../db/proposals/change.ts";
import { isPublished, listProposals, readRow, requireProposal } from "../../db/proposals/read.ts";
import type { Basics } from "../services.ts";
import { readOnlyTool, type Tool } from "../tools/tool.ts";
import { checkDraft } from "./manifest.ts";

const ProposalNumber = z.int32().min(1).describe("The proposal's number.");
const MAX_LISTED = 50;
const ASKED =
  "Rove now asks people for approval to publish it, and announces each later step here.";

type Place = { by: Caller; conversationId: string };

export function createModelTools(basics: Basics): Tool[] {
  const { db, workflows, settings } = basics;

  function tool<Input extends JsonObject>(
    name: string,
    description: string,
    input: z.ZodType<Input>,
    run: (input: Input, place: Place) => Promise<string>,
  ): Tool {
    return readOnlyTool({
      ...{
        name,
        description,
        input,
        summary: "Works on this conversation's proposals, inside Rove.",
      },
      async run(given, { id, conversationId }) {
        try {
          return { output: await run(given, { by: await readCaller(db, id), conversationId }) };
        } catch (error) {
          if (!(error instanceof Refusal)) throw error;
          return { status: "failed", output: `Nothing was changed. ${error.message}` };
        }
      },
    });
  }

  async function report(id: string, followup: Followup, outcome: string): Promise<string> {
    await followUp(workflows, followup);
    const { number } = await requireProposal(db, { id });
    return `Proposal ${number} ${outcome} Its page is ${settings.ROVE_URL}${pathOf({ id })}`;
  }

  function describe(proposal: ProposalSummary): string {
    const { number, title, standing } = proposal;
    return `Proposal ${number}, “${title}”. ${labelOf(proposal)}. ${standing}`;
  }

  /** Cancelling cannot be undone, so text that the model has read must not be enough to close a pull request. */
  function createCancelTool(): Tool {
    const cancelling = (isApproved: boolean): Tool =>
      tool(
        "cancel_proposal",
        "Cancels a proposal of this conversation for good. Once it is published, that closes its pull request and needs an approval. Use it only when a person asks you to.",
        z.strictObject({ number: ProposalNumber }),
        async ({ number }, { by, conversationId }) => {
          const { id } = await requireProposal(db, { number, conversationId, viewer: by });
          const followup = await cancelProposal(db, by, id, { onlyDraft: !isApproved });
          return report(id, followup, "is cancelled.");
        },
      );
    const [ofDraft, ofPublished] = [cancelling(false), cancelling(true)];
    return {
      spec: ofDraft.spec,
      async prepare(given) {
        const action = await ofDraft.prepare(given);
        const { tool: name, input } = action;
        const [found] = (await listProposals(db, { number: Number(input.number), limit: 1 })).items;
        if (!found || !isPublished(await readRow(db, found.id))) return action;
        const summary = `Cancels proposal ${found.number} for good, and closes its pull request on GitHub.`;
        const subject = { tool: name, input, needsPerson: true, repeatable: true };
        return { ...action, revision: "published", summary, subject };
      },
      run: (action, run) => (action.subject.readOnly ? ofDraft : ofPublished).run(action, run),
    };
  }

  return [
    tool(
      "draft_proposal",
      "Drafts a proposal to add a skill, so that Rove knows how to do something in later conversations. After approval every word is published on GitHub, so write general instructions: no transcript, no personal data, no secret and no link to this conversation.",
      Draft,
      async (draft, { by, conversationId }) => {
        await checkDraft(basics, draft);
        const { id, ...followup } = await addProposal(db, by, conversationId, draft);
        return report(id, followup, `is drafted. ${ASKED}`);
      },
    ),
    tool(
      "revise_proposal",
      "Changes a proposal of this conversation that is not yet published. Give only the fields that change, each in full.",
      Draft.partial().extend({ number: ProposalNumber }),
      async ({ number, ...changes }, { by, conversationId }) => {
        const { id } = await requireProposal(db, { number, conversationId, viewer: by });
        const { data: draft, error } = Draft.safeParse({
          ...(await readRow(db, id)).draft,
          ...changes,
        });
        if (error) throw new Refusal(400, describeIssues(error));
        await checkDraft(basics, draft);
        return report(id, await reviseProposal(db, by, id, draft), `is revised. ${ASKED}`);
      },
    ),
    createCancelTool(),
    tool(
      "list_proposals",
      "Lists this conversation's proposals and how each stands. With a number, it gives that one's present draft too.",
      z.strictObject({ number: ProposalNumber.optional() }),
      async ({ number }, { conversationId }) => {
        if (number) {
          const found = await requireProposal(db, { number, conversationId });
          return `${describe(found)}\n${JSON.stringify((await readRow(db, found.id)).draft)}`;
        }
        const { items } = await listProposals(db, { conversationId, limit: MAX_LISTED });
        return items.map(describe).join("\n") || "This conversation has no proposals.";
      },
    ),
  ];
}
