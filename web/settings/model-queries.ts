import { queryOptions } from "@tanstack/react-query";
import { api, queryClient } from "../app/api.ts";

export const profilesQuery = queryOptions({
  queryKey: ["models", "settings"],
  queryFn: () => api.call("listModels"),
});

/** The chat's list too. */
export function refreshModels(): Promise<void> {
  return queryClient.invalidateQueries({ queryKey: ["models"] });
}
