import { type UseInfiniteQueryResult, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { ShieldCheck } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { SeenGuard } from "../../core/api/approvals.ts";
import type { Page } from "../../core/api/route.ts";
import type { Approval } from "../../core/approvals.ts";
import type { UnknownOutcome } from "../../core/calls.ts";
import type { SleepingCall } from "../../core/sleeping.ts";
import { api, isRefusal } from "../app/api.ts";
import { useMe } from "../app/queries.ts";
import { More } from "../ui/more.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { ApprovalCard } from "./approval-card.tsx";
import { GuardCard } from "./guard.tsx";
import { Item } from "./item.tsx";
import { KeyHints } from "./keys.tsx";
import { runsBefore } from "./order.ts";
import { arrange, isApproval, isGuard, type Place, timeOf } from "./places.ts";
import { SleepingCard } from "./sleeping.tsx";
import { UnknownCard } from "./unknown-outcome.tsx";

function itemsOf<T>({ pages }: { pages: Page<T>[] }): T[] {
  return pages.flatMap((page) => page.items);
}

function useList<T>(
  name: string,
  read: (query: { limit: number; cursor?: string }) => Promise<Page<T>>,
): UseInfiniteQueryResult<T[]> {
  return useInfiniteQuery({
    queryKey: ["approvals", name],
    queryFn: ({ pageParam: cursor }) => read({ limit: 100, cursor }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.nextCursor,
    select: itemsOf<T>,
    // An earlier visit's list would bring back cards that have been settled since.
    gcTime: 0,
  });
}

export function Waiting(): ReactNode {
  const pending = useList("pending", (query) =>
    api.call("listApprovals", { query: { ...query, status: "pending" } }),
  );
  const unknown = useList("unknown", (query) => api.call("listUnknownOutcomes", { query }));
  const guarded = useList("guards", (query) => api.call("listGuards", { query }));
  const asleep = useList("sleeping", (query) => api.call("listSleepingCalls", { query }));
  const all = [pending, unknown, guarded, asleep];
  const [approvals, calls, guards, sleeping] = [
    pending.data,
    unknown.data,
    guarded.data,
    asleep.data,
  ];
  const query = {
    data: approvals && calls && guards && sleeping && { approvals, calls, guards, sleeping },
    error: all.find(({ error }) => error)?.error ?? null,
    refetch: () => all.map((each) => each.refetch()),
  };
  return (
    <Loaded query={query}>
      {(lists) => (
        <Places {...lists}>
          <More query={pending}>Show older requests</More>
          <More query={unknown}>Show older unknown outcomes</More>
          <More query={guarded}>Show older guarded changes</More>
          <More query={asleep}>Show more sleeping calls</More>
        </Places>
      )}
    </Loaded>
  );
}

type PlacesProps = {
  approvals: Approval[];
  calls: UnknownOutcome[];
  guards: SeenGuard[];
  sleeping: SleepingCall[];
  children: ReactNode;
};

function Places({ approvals, calls, guards, sleeping, children }: PlacesProps): ReactNode {
  const me = useMe();
  const lists = [approvals, calls, guards];
  const update = (before: Place[]): { lists: typeof lists; places: Place[] } => ({
    lists,
    places: arrange(before, lists.flat(), me),
  });
  const [seen, setSeen] = useState(() => update([]));
  if (lists.some((list, index) => list !== seen.lists[index])) setSeen(update(seen.places));

  // A request that was approved during this visit goes on in its own card, where it stands.
  const requests = new Set(seen.places.map(({ key }) => key));
  const isNew = ({ approvalId = "" }: { approvalId?: string }): boolean =>
    !requests.has(approvalId);
  const places = seen.places.filter(({ entry }) => !isGuard(entry) || isNew(entry));
  const later = sleeping.filter(isNew).sort((a, b) => a.runAt.localeCompare(b.runAt));
  if (places.length + later.length === 0) {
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
      ) : isGuard(entry) ? (
        <GuardCard known={entry} listed={listed} />
      ) : (
        <UnknownCard call={entry} listed={listed} />
      )}
    </Item>
  );
  const mine = places.filter((place) => place.mine).map(draw);
  const rest = places.filter((place) => !place.mine);
  const groups = {
    "Waiting for others": rest.filter(({ entry }) => !isGuard(entry)).map(draw),
    "Being guarded": rest.filter(({ entry }) => isGuard(entry)).map(draw),
    "Running later": later.map((call) => (
      <Item key={`sleep ${call.callId}`} call={call}>
        <SleepingCard call={call} />
      </Item>
    )),
  };
  return (
    <>
      <div className="space-y-6">
        {/* One list, so that a card that changes group still knows what its reader has read. */}
        {[
          <Heading key="mine">Waiting for you</Heading>,
          mine.length === 0 && (
            <p key="none" className="px-1 text-muted">
              Nothing needs you right now.
            </p>
          ),
          ...mine,
          ...Object.entries(groups).flatMap(([title, items]) =>
            items.length > 0 ? [<Heading key={title}>{title}</Heading>, ...items] : [],
          ),
        ]}
        {children}
      </div>
      <KeyHints />
    </>
  );
}

function Heading({ children }: { children: string }): ReactNode {
  return <h2 className="mb-3 px-1 not-first:pt-4 font-semibold text-base">{children}</h2>;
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
