import {
  keepPreviousData,
  queryOptions,
  type UseQueryResult,
  useQuery,
} from "@tanstack/react-query";
import { useNavigate, useSearch } from "@tanstack/react-router";
import type { UsageFilter, UsageReport } from "../../core/api/usage.ts";
import type { Budgets } from "../../core/usage.ts";
import { api, queryClient } from "../app/api.ts";
import type { Search } from "./period.ts";

/** With no days in the filter, this month. The last report stays up while the next one loads. */
export function useUsage(filter: UsageFilter): UseQueryResult<UsageReport> {
  return useQuery({
    queryKey: ["usage", filter],
    queryFn: () => api.call("getUsage", { query: filter }),
    placeholderData: keepPreviousData,
  });
}

export const myBudgetQuery = queryOptions({
  queryKey: ["budgets", "mine"],
  queryFn: () => api.call("getMyBudget"),
});

export const budgetsQuery = queryOptions({
  queryKey: ["budgets", "all"],
  queryFn: () => api.call("getBudgets"),
});

/** Budgets are saved whole. Reading them afresh keeps what another admin has changed since the page loaded. */
export async function changeBudgets(change: (budgets: Budgets) => Budgets): Promise<void> {
  await api.call("setBudgets", { body: change(await api.call("getBudgets")) });
  await queryClient.invalidateQueries({ queryKey: ["budgets"] });
}

/** The period, filters and measure, which live in the address. */
export function useView(): [Search, (change: Search, replace?: boolean) => void] {
  const search = useSearch({ from: "/signed-in/shell/settings/usage" });
  const navigate = useNavigate();
  return [
    search,
    (change, replace) =>
      void navigate({
        to: "/settings/usage",
        search: { ...search, ...change },
        replace,
        resetScroll: false,
      }),
  ];
}
