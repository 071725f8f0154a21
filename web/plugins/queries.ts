import { queryOptions } from "@tanstack/react-query";
import { api, queryClient } from "../app/api.ts";

export const pluginsQuery = queryOptions({
  queryKey: ["plugins"],
  queryFn: ({ signal }) => api.call("listPlugins", { signal }),
});

/** Waits for a change, and then for the screen to show it. A refusal may mean that the screen is behind, too. */
export function changing<T>(change: Promise<T>): Promise<T> {
  return change.finally(() => queryClient.invalidateQueries({ queryKey: pluginsQuery.queryKey }));
}
