import {
  type UseMutationResult,
  type UseQueryResult,
  useMutation,
  useQuery,
} from "@tanstack/react-query";
import { Refusal } from "../../core/errors.ts";
import type { Proposal } from "../../core/proposals.ts";
import { api, queryClient } from "../app/api.ts";

/** Under "approvals", so that the inbox's stream keeps them up to date. */
export const PROPOSALS = ["approvals", "proposals"];

async function read(key: string): Promise<Proposal> {
  if (!/^\d+$/.test(key)) return api.call("getProposal", { params: { id: key } });
  const [found] = (await api.call("listProposals", { query: { number: Number(key) } })).items;
  if (!found) throw new Refusal(404, "There is no such proposal.");
  return read(found.id);
}

/** By its id or its number. */
export function useProposal(key: string): UseQueryResult<Proposal> {
  return useQuery({ queryKey: [...PROPOSALS, key], queryFn: () => read(key) });
}

export function refresh(): Promise<void> {
  return queryClient.invalidateQueries({ queryKey: PROPOSALS });
}

export function useAct(
  route: "retryProposal" | "rollBackProposal",
  id: string,
): UseMutationResult<Proposal, Error, void> {
  return useMutation({ mutationFn: () => api.call(route, { params: { id } }), onSettled: refresh });
}
