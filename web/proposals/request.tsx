import { Link, useMatch } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { z } from "zod";
import type { Approval } from "../../core/approvals.ts";
import { Comparison, describeCounts } from "../../core/cases.ts";
import { APPROVAL_TOOLS, Change, Draft } from "../../core/proposals.ts";
import { revealed } from "../../core/text.ts";
import { Arguments } from "../approvals/action.tsx";
import { Fold } from "../ui/fold.tsx";
import { Comparisons } from "./comparison.tsx";
import { Changes, DraftText, Part } from "./contents.tsx";
import { useProposal } from "./queries.ts";
import { ReviseOrCancel } from "./revise.tsx";

const Reviewed = z.strictObject({
  pullRequest: z.url({ protocol: /^https?$/ }),
  commit: z.string(),
  testCases: z.array(Comparison).optional(),
  changes: z.array(Change),
});

const Activated = z.object({ alsoChanges: z.array(Change) });

/** An input of any other shape is shown argument by argument, so nothing is ever left out. */
function Body({ tool, input }: Pick<Approval, "tool" | "input">): ReactNode {
  const { proposal, repository, ...rest } = input;
  const draft = tool === APPROVAL_TOOLS.publish && Draft.safeParse(rest).data;
  const reviewed = tool === APPROVAL_TOOLS.review && Reviewed.safeParse(rest).data;
  if (draft) {
    return (
      <dl className="space-y-3">
        <Part label="Title">{revealed(draft.title)}</Part>
        <DraftText draft={draft} />
      </dl>
    );
  }
  const activated = tool === APPROVAL_TOOLS.activate && Activated.safeParse(rest).data;
  if (activated) {
    const { alsoChanges: _, ...release } = rest;
    return (
      <div className="space-y-3">
        <Arguments tool={tool} input={{ repository: repository ?? null, ...release }} />
        <p className="font-medium">Changes that its review did not show</p>
        <dl className="space-y-3">
          <Changes changes={activated.alsoChanges} />
        </dl>
      </div>
    );
  }
  if (!reviewed)
    return <Arguments tool={tool} input={{ repository: repository ?? null, ...rest }} />;
  return (
    <dl className="space-y-3">
      <Part label="Commit">
        <code className="text-[13px]">{reviewed.commit}</code> in{" "}
        <a href={reviewed.pullRequest} target="_blank" rel="noreferrer" className="link">
          its pull request to {String(repository)}
        </a>
      </Part>
      {reviewed.testCases && (
        <Part label={describeCounts(reviewed.testCases)}>
          <Comparisons cases={reviewed.testCases} />
        </Part>
      )}
      <Changes changes={reviewed.changes} />
    </dl>
  );
}

function Others({ number }: { number: string }): ReactNode {
  const { data: proposal } = useProposal(number);
  return (
    proposal && (
      <div className="flex flex-wrap items-center gap-2 border-t pt-3">
        <ReviseOrCancel proposal={proposal} />
        <Link to="/proposals/$id" params={{ id: proposal.id }} className="link ml-auto text-[13px]">
          Open the proposal
        </Link>
      </div>
    )
  );
}

/** Stands in an approval's card for its arguments. Once that is settled, they fold away. */
export function ProposalRequest({ approval }: { approval: Approval }): ReactNode {
  const body = <Body {...approval} />;
  return approval.status === "pending" ? body : <Fold label="What was asked">{body}</Fold>;
}

/** The proposal's own page has these already. */
export function ProposalChoices({ approval }: { approval: Approval }): ReactNode {
  const isOnPage = useMatch({ from: "/signed-in/shell/proposals/$id", shouldThrow: false });
  return !isOnPage && <Others number={String(approval.input.proposal)} />;
}

const HEADINGS = new Map<string, string>([
  [APPROVAL_TOOLS.publish, "Publish"],
  [APPROVAL_TOOLS.review, "Review"],
  [APPROVAL_TOOLS.activate, "Activate"],
]);

/** Undefined unless the approval is a proposal's. Every other source's tools have a slash in their names. */
export function proposalHeading({ tool, input }: Approval): string | undefined {
  const verb = HEADINGS.get(tool);
  return verb && `${verb} proposal ${input.proposal}`;
}
