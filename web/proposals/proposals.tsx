import { useInfiniteQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { FlaskConical, GitPullRequest } from "lucide-react";
import type { ReactNode } from "react";
import type { ProposalSummary } from "../../core/proposals.ts";
import { printable } from "../../core/text.ts";
import { api } from "../app/api.ts";
import { useMe } from "../app/queries.ts";
import { buttonStyle } from "../ui/button.tsx";
import { More } from "../ui/more.tsx";
import { List, Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { PROPOSALS } from "./queries.ts";
import { ProposalBadge } from "./status.tsx";

function Row({ proposal }: { proposal: ProposalSummary }): ReactNode {
  const { id, number, title, author, movedAt, standing } = proposal;
  return (
    <li className="wrap-anywhere relative space-y-1 px-4 py-3">
      <div className="flex items-start justify-between gap-3">
        <Link
          to="/proposals/$id"
          params={{ id }}
          className="font-medium after:absolute after:inset-0 hover:underline"
        >
          {printable(title)}
        </Link>
        <ProposalBadge proposal={proposal} />
      </div>
      <p className="line-clamp-2 text-[13px]">{printable(standing)}</p>
      <p className="text-[13px] text-muted">
        Proposal {number} · {author.name} · <Time at={movedAt} />
      </p>
    </li>
  );
}

function None({ isSetUp }: { isSetUp: boolean }): ReactNode {
  const isAdmin = useMe().role === "admin";
  return (
    <Empty icon={GitPullRequest} title="No proposals yet">
      <p>
        {isSetUp
          ? "In any conversation, say “remember how we did this”, and Rove drafts one."
          : "An admin must first choose the GitHub repository that they go to."}
      </p>
      {isAdmin && !isSetUp && (
        <Link to="/settings/proposals" className={buttonStyle("primary")}>
          Set up proposals
        </Link>
      )}
    </Empty>
  );
}

export function Proposals(): ReactNode {
  const query = useInfiniteQuery({
    queryKey: [...PROPOSALS, "list"],
    queryFn: ({ pageParam: cursor }) => api.call("listProposals", { query: { cursor } }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ nextCursor }) => nextCursor,
  });
  return (
    <Page
      title="Proposals"
      description="What Rove has been asked to learn. Each is tested, reviewed, released and approved before it takes effect."
    >
      <Link to="/cases" className={`${buttonStyle()} mb-4`}>
        <FlaskConical />
        Test cases
      </Link>
      <Loaded query={query}>
        {({ pages }) =>
          pages[0]?.items.length === 0 ? (
            <None isSetUp={pages[0].isSetUp} />
          ) : (
            <div className="space-y-4">
              <List>
                {pages.flatMap(({ items }) =>
                  items.map((each) => <Row key={each.id} proposal={each} />),
                )}
              </List>
              <More query={query}>Show older proposals</More>
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}
