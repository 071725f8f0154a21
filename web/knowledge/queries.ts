import { queryOptions } from "@tanstack/react-query";
import { describeProgress } from "../../core/knowledge.ts";
import { api, queryClient } from "../app/api.ts";

export const POLL_MS = 1500;

export const statusQuery = queryOptions({
  queryKey: ["knowledge", "status"],
  queryFn: () => api.call("getKnowledge"),
  refetchInterval: ({ state }) => (state.data && describeProgress(state.data) ? POLL_MS : false),
});

export function refreshKnowledge(): Promise<void> {
  return queryClient.invalidateQueries({ queryKey: ["knowledge"] });
}
