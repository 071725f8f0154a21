import { type UseMutationResult, useMutation } from "@tanstack/react-query";
import type { Person } from "../../core/people.ts";
import { api } from "../app/api.ts";
import { ownAddress } from "../app/paths.ts";

export type Account = { email: string; password: string };

/** Signs in, then loads `next` afresh, so that nothing of an earlier person stays in memory. */
export function useSignIn(next: string | undefined): UseMutationResult<Person, Error, Account> {
  return useMutation({
    meta: { open: true },
    mutationFn: (body: Account) => api.call("signIn", { body }),
    onSuccess: () => location.replace(ownAddress(next, location.origin)),
  });
}
