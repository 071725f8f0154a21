import { useQuery } from "@tanstack/react-query";
import { Link, useParams } from "@tanstack/react-router";
import { ExternalLink, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { CASES_CHECK, hasEnded, type Proposal, shortCommit } from "../../core/proposals.ts";
import { printable } from "../../core/text.ts";
import { api, isRefusal } from "../app/api.ts";
import { useMe } from "../app/queries.ts";
import { ApprovalCard } from "../approvals/approval-card.tsx";
import { Button, buttonStyle } from "../ui/button.tsx";
import { Failure } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { Page, Section } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Changes, DraftText } from "./contents.tsx";
import { EvidenceList, Steps, Timeline } from "./progress.tsx";
import { useAct, useProposal } from "./queries.ts";
import { ReviseOrCancel } from "./revise.tsx";
import { ProposalBadge, TONES } from "./status.tsx";
import { TrialSection } from "./trial.tsx";

/** A member may not be shown a request that someone else has since made. */
function Waiting({ id }: { id: string }): ReactNode {
  const query = useQuery({
    queryKey: ["approvals", "linked", id],
    queryFn: () => api.call("getApproval", { params: { id } }),
  });
  if (isRefusal(query.error, 404)) return null;
  return <Loaded query={query}>{(approval) => <ApprovalCard approval={approval} />}</Loaded>;
}

function Standing({ proposal }: { proposal: Proposal }): ReactNode {
  const { id, status, step, standing, needs, installationId, mayRollBack, links } = proposal;
  const isAdmin = useMe().role === "admin";
  const [retry, rollBack] = [useAct("retryProposal", id), useAct("rollBackProposal", id)];
  const isBlocked = status === "blocked";
  // A retry changes no verdict.
  const needsOverride = step === "activate" && proposal.failedCheck === CASES_CHECK;
  return (
    <div className="space-y-3">
      <Notice tone={needs.length > 0 ? "warn" : TONES[status]}>{printable(standing)}</Notice>
      <div className="flex flex-wrap gap-2 empty:hidden">
        {isAdmin && needs.length > 0 && (
          <Link
            to="/settings/plugins"
            search={{ id: installationId ?? undefined }}
            className={buttonStyle("primary")}
          >
            Open Plugins
          </Link>
        )}
        {!hasEnded(proposal) && !needsOverride && (isBlocked || step !== "publish") && (
          <Button
            look={isBlocked ? "primary" : "plain"}
            busy={retry.isPending}
            onClick={() => retry.mutate()}
          >
            {isBlocked ? "Retry" : "Check now"}
          </Button>
        )}
        {isAdmin && mayRollBack && (
          <Button busy={rollBack.isPending} onClick={() => rollBack.mutate()}>
            Roll back
          </Button>
        )}
        <ReviseOrCancel proposal={proposal} />
      </div>
      <div className="flex flex-wrap gap-x-5 gap-y-2 empty:hidden">
        {links.map(({ label, url }) => (
          <a
            key={url}
            href={url}
            target="_blank"
            rel="noreferrer"
            className="link inline-flex items-center gap-1"
          >
            {label}
            <ExternalLink className="size-3.5" />
          </a>
        ))}
      </div>
      <Failure error={retry.error ?? rollBack.error} />
    </div>
  );
}

function Details({ proposal }: { proposal: Proposal }): ReactNode {
  const { id, step, draft, diff, trial, evidence, failedCheck, approvalId } = proposal;
  const cardShows = approvalId && step;
  return (
    <div className="space-y-8">
      <Steps {...proposal} />
      <Standing proposal={proposal} />
      {approvalId && <Waiting key={approvalId} id={approvalId} />}
      {trial && <TrialSection id={id} trial={trial} />}
      {cardShows !== "publish" && (
        <Section title="Proposal">
          <dl className="space-y-3">
            <DraftText draft={draft} withFiles={!diff} />
          </dl>
        </Section>
      )}
      {diff && cardShows !== "review" && (
        <Section title="Diff" description={`Of commit ${shortCommit(diff.commit)}.`}>
          <dl className="space-y-3">
            <Changes changes={diff.changes} />
          </dl>
        </Section>
      )}
      <Section title="Timeline">
        <Timeline {...proposal} />
      </Section>
      {(evidence.length > 0 || failedCheck) && (
        <Section title="Evidence">
          <EvidenceList {...proposal} />
        </Section>
      )}
    </div>
  );
}

export function ProposalPage(): ReactNode {
  const query = useProposal(useParams({ from: "/signed-in/shell/proposals/$id" }).id);
  if (isRefusal(query.error, 404) || isRefusal(query.error, 400)) {
    return (
      <Page title="Proposal">
        <Empty icon={SearchX} title="No such proposal">
          <p>The link is incomplete, or it is not yours to see.</p>
        </Empty>
      </Page>
    );
  }
  const { data } = query;
  const description = data && (
    <span className="wrap-anywhere flex flex-wrap items-center gap-x-3 gap-y-1">
      <ProposalBadge proposal={data} />
      Proposal {data.number} · {data.author.name} · {data.repo}
    </span>
  );
  return (
    <Page title={printable(data?.title ?? "Proposal")} description={description}>
      <Loaded query={query}>{(proposal) => <Details proposal={proposal} />}</Loaded>
    </Page>
  );
}
