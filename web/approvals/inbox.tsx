import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { ShieldCheck } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Approval } from "../../core/approvals.ts";
import { api } from "../app/api.ts";
import { useMe } from "../app/queries.ts";
import { Button } from "../ui/button.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { ApprovalCard } from "./approval-card.tsx";

export function Inbox(): ReactNode {
  const pending = useInfiniteQuery({
    queryKey: ["approvals", "pending"],
    queryFn: ({ pageParam: cursor }) =>
      api.call("listApprovals", { query: { status: "pending", limit: 100, cursor } }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.nextCursor,
    select: ({ pages }) => pages.flatMap((page) => page.items),
    // An earlier visit's list would bring back cards that have been settled since.
    gcTime: 0,
  });
  return (
    <Page title="Approvals" description="Nothing here runs until someone allows it.">
      {pending.hasNextPage && (
        <Button className="mb-6" busy={pending.isFetching} onClick={() => pending.fetchNextPage()}>
          Show older requests
        </Button>
      )}
      <Loaded query={pending}>{(approvals) => <Requests pending={approvals} />}</Loaded>
    </Page>
  );
}

/**
 * New requests join at the end, and settled ones stay for the rest of the visit. So the reader sees
 * who decided, and another request's Approve does not take the place of the one being read.
 */
function Requests({ pending }: { pending: Approval[] }): ReactNode {
  const [seen, setSeen] = useState(new Map<string, Approval>());
  const listed = new Map(pending.toReversed().map((approval) => [approval.id, approval]));
  const all = new Map([...seen, ...listed]);
  if (all.size > seen.size) setSeen(all);

  if (all.size === 0) {
    return (
      <Empty icon={ShieldCheck} title="Nothing is waiting">
        <p>When Rove needs permission to act, the request appears here.</p>
      </Empty>
    );
  }
  return (
    <ul className="space-y-6">
      {[...all.values()]
        .sort((a, b) => a.createdAt.localeCompare(b.createdAt))
        .map((approval) => (
          <Request key={approval.id} known={approval} listed={listed.has(approval.id)} />
        ))}
    </ul>
  );
}

function Request({ known, listed }: { known: Approval; listed: boolean }): ReactNode {
  const me = useMe();
  const { id, conversationId, requester, createdAt } = known;
  const { data } = useQuery({
    queryKey: ["approvals", id],
    queryFn: () => api.call("getApproval", { params: { id } }),
    enabled: ({ state }) => !listed && (state.data?.status ?? "pending") === "pending",
  });
  return (
    <li>
      <div className="mb-2 flex justify-between gap-4 px-1 text-[13px] text-muted">
        <span className="truncate">
          <span className="font-medium text-ink">{requester.name}</span> · <Time at={createdAt} />
        </span>
        {requester.id === me.id && (
          <Link to="/c/$id" params={{ id: conversationId }} className="link shrink-0">
            Open conversation
          </Link>
        )}
      </div>
      <ApprovalCard approval={listed ? known : (data ?? known)} />
    </li>
  );
}
