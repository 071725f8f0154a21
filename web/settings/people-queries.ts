import { queryOptions } from "@tanstack/react-query";
import { api, queryClient } from "../app/api.ts";

export const accountsQuery = queryOptions({
  queryKey: ["people", "accounts"],
  queryFn: async () => (await api.call("listPeople")).items,
});

export const invitationsQuery = queryOptions({
  queryKey: ["people", "invitations"],
  queryFn: async () => (await api.call("listInvitations")).items,
});

export const recoveryKeyQuery = queryOptions({
  queryKey: ["people", "recovery-key"],
  queryFn: () => api.call("getRecoveryKey"),
});

/** All three, because a change to a person can end their links and the recovery key. */
export function refreshPeople(): Promise<void> {
  return queryClient.invalidateQueries({ queryKey: ["people"] });
}
