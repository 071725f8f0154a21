import { queryClient } from "../app/api.ts";

/** Under "approvals", so that the inbox's stream keeps the list up to date. */
export const CASES = ["approvals", "cases"];

export function refreshCases(): Promise<void> {
  return queryClient.invalidateQueries({ queryKey: CASES });
}
