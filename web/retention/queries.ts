import { infiniteQueryOptions, queryOptions } from "@tanstack/react-query";
import { api, queryClient } from "../app/api.ts";

const POLL_MS = 1000;

export const periodsQuery = queryOptions({
  queryKey: ["retention", "periods"],
  queryFn: () => api.call("getRetention"),
});

export const forecastQuery = queryOptions({
  queryKey: ["retention", "next", "counts"],
  queryFn: () => api.call("previewSweep"),
});

export const expiringQuery = infiniteQueryOptions({
  queryKey: ["retention", "next", "list"],
  queryFn: ({ pageParam: cursor }) => api.call("listExpiring", { query: { cursor, limit: 10 } }),
  initialPageParam: undefined as string | undefined,
  getNextPageParam: (page) => page.nextCursor,
  select: ({ pages }) => pages.flatMap((page) => page.items),
});

export const holdsQuery = queryOptions({
  queryKey: ["retention", "holds"],
  queryFn: () => api.call("listHolds"),
});

export const sweepsQuery = queryOptions({
  queryKey: ["retention", "sweeps"],
  queryFn: async () => (await api.call("listSweeps", { query: { limit: 7 } })).items,
  refetchInterval: ({ state }) => state.data?.[0]?.finishedAt === null && POLL_MS,
});

/** The admin's own conversations show their expiry too. */
export async function refreshRetention(): Promise<void> {
  const keys = ["retention", "conversations"];
  await Promise.all(keys.map((key) => queryClient.invalidateQueries({ queryKey: [key] })));
}
