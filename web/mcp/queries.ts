import { queryOptions } from "@tanstack/react-query";
import type { McpServer } from "../../core/mcp.ts";
import { api, queryClient } from "../app/api.ts";

export const serversQuery = queryOptions({
  queryKey: ["mcp-servers"],
  queryFn: ({ signal }) => api.call("listMcpServers", { signal }),
  refetchInterval: ({ state }) =>
    state.data?.items.some(({ enabled, health }) => enabled && health.status === "checking")
      ? 2000
      : 30_000,
});

export function refreshServers(): Promise<void> {
  return queryClient.invalidateQueries(serversQuery);
}

/** Shows a server as a change has left it. A list that is still on its way would be older. */
export async function showServer(server: McpServer): Promise<void> {
  await queryClient.cancelQueries(serversQuery);
  queryClient.setQueryData(
    serversQuery.queryKey,
    (list) =>
      list && { ...list, items: list.items.map((each) => (each.id === server.id ? server : each)) },
  );
}
