import { proxyActivities } from "@temporalio/workflow";
import type { McpActivities } from "../core/mcp.ts";
import { retry } from "./activities.ts";
import { workUntilIdle } from "./job.ts";

const { checkMcpServer } = proxyActivities<McpActivities>({
  startToCloseTimeout: "10m",
  heartbeatTimeout: "10s",
  retry,
});

/** Keeps one MCP server's health and tools up to date, so that no turn has to ask. */
export async function discovery(serverId: string): Promise<void> {
  await workUntilIdle(serverId, () => checkMcpServer(serverId));
}
