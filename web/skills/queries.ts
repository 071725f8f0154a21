import { queryOptions } from "@tanstack/react-query";
import type { Output } from "../../core/api/client.ts";
import { api, queryClient } from "../app/api.ts";

export type Library = Output<"getSkillLibrary">;

export const libraryQuery = queryOptions({
  queryKey: ["skills"],
  queryFn: () => api.call("getSkillLibrary"),
});

/** Waits for a change, and then for the screen to show it. A refusal may mean that the screen is behind, too. */
export function changing<T>(change: Promise<T>): Promise<T> {
  return change.finally(() => queryClient.invalidateQueries({ queryKey: libraryQuery.queryKey }));
}
