import {
  type InfiniteData,
  queryOptions,
  type UseInfiniteQueryResult,
  useInfiniteQuery,
} from "@tanstack/react-query";
import type { Output } from "../../core/api/client.ts";
import { api } from "../app/api.ts";

export type SlackView = Output<"getSlack">;

const REFRESH_MS = 5000;

export const slackQuery = queryOptions({
  queryKey: ["slack", "settings"],
  queryFn: ({ signal }) => api.call("getSlack", { signal }),
  refetchInterval: REFRESH_MS,
});

export function useUndelivered(
  channel: "slack" | "plugin",
): UseInfiniteQueryResult<InfiniteData<Output<"listUndelivered">>> {
  return useInfiniteQuery({
    queryKey: ["undelivered", channel],
    initialPageParam: {} as { cursor?: string },
    queryFn: ({ pageParam }) =>
      api.call("listUndelivered", { query: { ...pageParam, channel, limit: 10 } }),
    getNextPageParam: ({ nextCursor: cursor }) => (cursor ? { cursor } : undefined),
    refetchInterval: REFRESH_MS,
  });
}

export const linkQuery = queryOptions({
  queryKey: ["slack", "link"],
  queryFn: ({ signal }) => api.call("getSlackLink", { signal }),
});
