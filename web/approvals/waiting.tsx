import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { ShieldCheck } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Approval } from "../../core/approvals.ts";
import type { UnknownOutcome } from "../../core/calls.ts";
import { api, isRefusal } from "../app/api.ts";
import { useMe } from "../app/queries.ts";
import { More } from "../ui/more.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { ApprovalCard } from "./approval-card.tsx";
import { Item } from "./item.tsx";
import { KeyHints } from "./keys.tsx";
import { runsBefore } from "./order.ts";
import { arrange, isApproval, type Place, timeOf } from "./places.ts";
import { UnknownCard } from "./unknown-outcome.tsx";

const PAGING = {
  initialPageParam: undefined as string | undefined,
  // An earlier visit's list would bring back cards that have been settled since.
  gcTime: 0,
};

function itemsOf<T>({ pages }: { pages: { items: T[] }[] }): T[] {
  return pages.flatMap((page) => page.items);
}

export function Waiting(): ReactNode {
  const pending = useInfiniteQuery({
    ...PAGING,
    queryKey: ["approvals", "pending"],
    queryFn: ({ pageParam: cursor }) =>
      api.call("listApprovals", { query: { status: "pending", limit: 100, cursor } }),
    getNextPageParam: (page) => page.nextCursor,
    select: itemsOf<Approval>,
  });
  const unknown = useInfiniteQuery({
    ...PAGING,
    queryKey: ["approvals", "unknown"],
    queryFn: ({ pageParam: cursor }) =>
      api.call("listUnknownOutcomes", { query: { limit: 100, cursor } }),
    getNextPageParam: (page) => page.nextCursor,
    select: itemsOf<UnknownOutcome>,
  });
  return (
    <Loaded query={pending}>
      {(approvals) => (
        <Loaded query={unknown}>
          {(calls) => (
            <Places approvals={approvals} calls={calls}>
              <More query={pending}>Show older requests</More>
              <More query={unknown}>Show older unknown outcomes</More>
            </Places>
          )}
        </Loaded>
      )}
    </Loaded>
  );
}

type PlacesProps = { approvals: Approval[]; calls: UnknownOutcome[]; children: ReactNode };

function Places({ approvals, calls, children }: PlacesProps): ReactNode {
  const me = useMe();
  const update = (
    before: Place[],
  ): Pick<PlacesProps, "approvals" | "calls"> & { places: Place[] } => ({
    approvals,
    calls,
    places: arrange(before, [...approvals, ...calls], me),
  });
  const [seen, setSeen] = useState(() => update([]));
  if (seen.approvals !== approvals || seen.calls !== calls) setSeen(update(seen.places));

  const { places } = seen;
  if (places.length === 0) {
    return (
      <Empty icon={ShieldCheck} title="Nothing is waiting">
        <p>When Rove needs permission to act, the request appears here.</p>
      </Empty>
    );
  }

  const draw = ({ key, entry, listed }: Place): ReactNode => (
    <Item key={key} call={entry} at={timeOf(entry)}>
      {isApproval(entry) ? (
        <Request
          known={entry}
          listed={listed}
          behind={approvals.some(({ callId }) => runsBefore(callId, entry.callId))}
        />
      ) : (
        <UnknownCard call={entry} listed={listed} />
      )}
    </Item>
  );
  const mine = places.filter((place) => place.mine);
  const others = places.filter((place) => !place.mine);
  return (
    <>
      <div className="space-y-6">
        {/* One list, so that a card that changes group still knows what its reader has read. */}
        {[
          <h2 key="mine" className="mb-3 px-1 font-semibold text-base">
            Waiting for you
          </h2>,
          mine.length === 0 && (
            <p key="none" className="px-1 text-muted">
              Nothing needs you right now.
            </p>
          ),
          ...mine.map(draw),
          others.length > 0 && (
            <h2 key="others" className="mb-3 px-1 pt-4 font-semibold text-base">
              Waiting for others
            </h2>
          ),
          ...others.map(draw),
        ]}
        {children}
      </div>
      <KeyHints />
    </>
  );
}

type RequestProps = { known: Approval; listed: boolean; behind: boolean };

function Request({ known, listed, behind }: RequestProps): ReactNode {
  const { id } = known;
  const { data, error } = useQuery({
    queryKey: ["approvals", id],
    queryFn: () => api.call("getApproval", { params: { id } }),
    enabled: ({ state }) => !listed && !state.data?.outcome,
  });
  // A member sees someone else's request only while a rule names them.
  if (!listed && isRefusal(error, 404))
    return <p className="px-1 text-muted">This request is no longer yours to decide.</p>;
  return <ApprovalCard approval={listed ? known : (data ?? known)} behind={behind} />;
}
