import { queryOptions, useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { api, queryClient } from "../app/api.ts";
import { follow } from "../app/stream.ts";
import { useNotifications } from "./notifications.ts";

const HIDDEN_POLL_MS = 15_000;

/** Keeps every query under the key "approvals" up to date. */
export function useLiveApprovals(): void {
  useNotifications();
  // A hidden tab has no stream, and is where the title's count and notifications matter most.
  useEffect(() => {
    const timer = setInterval(() => {
      if (document.hidden)
        void queryClient.invalidateQueries({ queryKey: ["approvals", "watched"] });
    }, HIDDEN_POLL_MS);
    return () => clearInterval(timer);
  }, []);
  useEffect(() => {
    const approvals = { queryKey: ["approvals"] };
    let changed = false;
    let reading = false;

    // A read that began before a change may miss it, so it is finished and then repeated.
    async function refresh(): Promise<void> {
      changed = true;
      if (reading) return;
      reading = true;
      while (changed) {
        changed = queryClient.isFetching(approvals) > 0;
        await queryClient.invalidateQueries(approvals, { cancelRefetch: false });
      }
      reading = false;
    }

    return follow(() => api.url("watchApprovals"), refresh);
  }, []);
}

export function usePendingCount(): number {
  const approvals = useQuery({
    queryKey: ["approvals", "watched", "count"],
    queryFn: () => api.call("listApprovals", { query: { status: "pending", limit: 1 } }),
  });
  const unknown = useQuery({
    queryKey: ["approvals", "watched", "unknown-count"],
    queryFn: () => api.call("listUnknownOutcomes", { query: { limit: 1 } }),
  });
  const guards = useQuery({
    queryKey: ["approvals", "watched", "guard-count"],
    queryFn: () => api.call("listGuards", { query: { limit: 1 } }),
  });
  return (approvals.data?.pending ?? 0) + (unknown.data?.total ?? 0) + (guards.data?.troubled ?? 0);
}

export const freezeQuery = queryOptions({
  queryKey: ["approvals", "freeze"],
  queryFn: () => api.call("getFreeze"),
  // The stream says when it changes, so each new card need not ask again.
  staleTime: Number.POSITIVE_INFINITY,
});

export function useFrozen(): boolean {
  return useQuery(freezeQuery).data?.frozen ?? false;
}
