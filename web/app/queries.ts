import { queryOptions, useSuspenseQuery } from "@tanstack/react-query";
import type { Person } from "../../core/people.ts";
import { api } from "./api.ts";

export const setupQuery = queryOptions({
  queryKey: ["setup"],
  queryFn: () => api.call("getSetup"),
  staleTime: "static",
  gcTime: Number.POSITIVE_INFINITY,
});

export const meQuery = queryOptions({
  queryKey: ["me"],
  queryFn: () => api.call("getMe"),
  staleTime: 60_000,
});

export const modelsQuery = queryOptions({
  queryKey: ["models"],
  queryFn: () => api.call("listModels"),
});

/** The person who is signed in. The router loads them before any screen that asks. */
export function useMe(): Person {
  return useSuspenseQuery(meQuery).data;
}
